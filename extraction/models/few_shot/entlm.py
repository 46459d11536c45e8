"""EntLM: the masked-language head predicts a label word at an entity, and the token itself elsewhere."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

import torch
import transformers
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.pretrained import load_model
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import Head, real_tokens
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.pipeline import train
from extraction.rules.matcher import Matcher, Rule
from extraction.spans import Example

WORDS = 6  # averaged into each label's word
TOP_PREDICTIONS = 10
OWN_SHARE = 0.6  # a word that a label has less of than this is shared, and tells nothing
POOL_TEXTS = 300


class WordHead(Head):
    """A token's scores are those of the token itself, of each label word, and of all other words together."""

    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card, len(card.labels))
        self.size += 2

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss for not predicting its label words."""
        allowed = torch.zeros(scores.shape, dtype=torch.bool)
        allowed[..., 0] = True
        for index, target in enumerate(targets):
            allowed[index, :, 1:-1] = torch.tensor([label in target.unknown_labels for label in self.labels])
            for span in target.entities:
                allowed[index, span.start : span.end] = torch.arange(self.size) == 1 + self.labels.index(
                    span.label
                )
            allowed[index, : len(target)] |= target.unknown[:, None]
        right = scores.log_softmax(-1).masked_fill(~allowed.to(scores.device), float("-inf")).logsumexp(-1)
        return -(right * real_tokens(lengths, scores.shape[1])).sum(1)


def _split(masked_lm: Any) -> tuple[nn.Module, nn.Linear]:
    """The layers between the encoder and the vocabulary, and the projection onto the vocabulary."""
    vocabulary = masked_lm.get_output_embeddings()
    parts = {name: part for name, part in masked_lm.named_children() if part is not masked_lm.base_model}
    if "vocab_transform" in parts:  # DistilBERT lists its activation first
        head = nn.Sequential(*(parts[name] for name in ("vocab_transform", "activation", "vocab_layer_norm")))
    else:  # ELECTRA's projection stands beside the layers, and the others' inside them
        (head,) = (part for part in parts.values() if part is not vocabulary)
    for owner in list(head.modules()):
        for name in [name for name, child in owner.named_children() if child is vocabulary]:
            setattr(owner, name, nn.Identity())
    plain = nn.Linear(vocabulary.in_features, vocabulary.out_features)
    plain.load_state_dict(vocabulary.state_dict())  # a copy: the original is tied to the input's table
    return head.requires_grad_(False), plain.requires_grad_(False)


class EntLmTagger(Tagger):
    def build_heads(self) -> TaskHeads:
        """Put the masked-language head under the label words."""
        heads = TaskHeads(self.encoder.width, self.card, WordHead)
        # When loading, this finds no such weights in the folder, and the saved top then fills them in.
        heads.transform, heads.vocabulary = _split(
            load_model(transformers.AutoModelForMaskedLM, self.encoder.folder)
        )
        # Label words are rows of the projection, which ELECTRA and ALBERT make narrower than the encoder.
        heads.entities = WordHead(heads.vocabulary.in_features, self.card)
        return heads

    def _words(self, hidden: Tensor) -> tuple[Tensor, Tensor]:
        hidden = self.heads.get_submodule("transform")(hidden.float())
        return hidden, self.heads.get_submodule("vocabulary")(hidden)  # (batch, tokens, width or vocabulary)

    def above(self, hidden: Tensor, ids: Tensor, features: Tensor | None, lengths: Tensor | None) -> Tensor:
        """Score each token itself, each label's word, and all other words."""
        (hidden, words), own = self._words(hidden), ids[..., None]
        others = words.scatter(-1, own, float("-inf")).logsumexp(-1, keepdim=True)
        return torch.cat([words.gather(-1, own), self.heads.entities(hidden), others], -1)

    @torch.no_grad()
    def prepare(self, data: TrainingData) -> None:
        """Find the label words: frequent both in dictionary-labelled text and in the model's own guesses there."""
        rules = [Rule(s.label, [e.text[s.start : s.end]]) for e in data.examples for s in e.entities]
        rules += [Rule(r["label"], r.get("terms", ())) for r in data.rules if r["label"] in self.card.labels]
        matcher = Matcher(rules)
        pool = [Example(e.text, hits) for e in data.pool[: 10 * POOL_TEXTS] if (hits := matcher.find(e.text))]
        seen: defaultdict[str, Counter[int]] = defaultdict(Counter)
        guessed: defaultdict[str, Counter[int]] = defaultdict(Counter)
        self.eval()
        for target in (t for e in [*data.examples, *pool][:POOL_TEXTS] for t in self.targets(e, Counter())):
            likely = self._words(self.encoder([target.row]))[1][0].topk(TOP_PREDICTIONS).indices
            for span in target.entities:
                seen[span.label].update(target.row.ids[span.start : span.end])
                guessed[span.label].update(likely[span.start : span.end].flatten().tolist())
        total, emit, vocabulary = (
            sum(seen.values(), Counter()),
            self.heads.entities.emit,
            self.heads.get_submodule("vocabulary"),
        )
        for index, label in enumerate(self.card.labels):
            own = [word for word, count in seen[label].items() if count >= OWN_SHARE * total[word]] or list(
                seen[label]
            )
            if best := sorted(own, key=lambda word: -seen[label][word] * (1 + guessed[label][word]))[:WORDS]:
                emit.weight[index], emit.bias[index] = (
                    vocabulary.get_parameter(name)[best].mean(0) for name in ("weight", "bias")
                )


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Train an EntLM tagger."""
    return train(data, recipe, report, kind=EntLmTagger)
