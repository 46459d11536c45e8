"""A model: an encoder with its heads, and the one way from texts to entities and relations."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from extraction.models.card import ModelCard
from extraction.models.encoding.alignment import Aligner, Tokens, windows
from extraction.models.encoding.encoder import Encoder, device
from extraction.models.encoding.length_buckets import BATCH_TOKENS, by_budget
from extraction.models.encoding.lexicon import Lexicon
from extraction.models.encoding.targets import InputWindow, Target, settled
from extraction.models.heads.base import Candidates
from extraction.models.heads.relation_rules import pair
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.inference import onnx_graph
from extraction.models.inference.prediction import Prediction
from extraction.models.training.data import TrainingData
from extraction.spans import Example, Relation, Span, flatten

HEAD_FILE = "head.safetensors"
CONTEXT_TOKENS = 30


@dataclass(frozen=True)
class TokenLogits:
    """A text as the network saw it; decoding it again, at another temperature say, is cheap."""

    text: str
    tokens: Tokens
    scores: Tensor  # (tokens, size)


class Tagger(nn.Module):
    reserved = 0  # tokens of each window that `forward` needs for itself

    def __init__(self, encoder: Encoder, card: ModelCard) -> None:
        super().__init__()
        self.card, self.encoder = card, encoder
        self.heads = self.build_heads()
        self.aligner = Aligner(encoder.tokenizer, by_character=bool(card.recipe.by_character))
        self.lexicon = Lexicon(card.rules)
        card.decision = replace(card.decision, nests=self.heads.entities.nests)
        self.to(device())

    def build_heads(self) -> TaskHeads:
        """Build everything above the encoder."""
        return TaskHeads(self.encoder.width, self.card)

    def prepare(self, data: TrainingData) -> None:
        """Look at the data once before training, if this kind of tagger needs to."""

    def ask_about(self, definitions: dict[str, str]) -> None:
        """Say which labels are wanted. Only a kind of tagger that reads their names can add to its own."""

    def forward(self, rows: Sequence[InputWindow]) -> Tensor:
        scores: Tensor = self.heads(self.encoder(rows), rows)
        return scores

    def _input_windows(self, example: Example, tokens: Tokens) -> list[tuple[range, InputWindow]]:
        recipe = self.card.recipe
        about = example.meta.get(recipe.context_field) if recipe.context_field else None
        context = self.aligner.tokenize(str(about)[:200]).ids[:CONTEXT_TOKENS] if about is not None else []
        features = self.lexicon.features(example.text)[tokens.starts] if recipe.dictionary else None
        cut = windows(
            example.text, tokens, self.encoder.window - self.reserved - len(context) - bool(context)
        )
        return [
            (
                w,
                InputWindow(
                    tokens.ids[w.start : w.stop],
                    context,
                    None if features is None else features[w.start : w.stop],
                ),
            )
            for w in cut
        ]

    def targets(self, example: Example, counts: Counter[str]) -> Iterator[Target]:
        """Turn an example into a target for each window. Entities that the head cannot hold are counted as left out."""
        kept = sorted(example.entities) if self.heads.entities.nests else flatten(example.entities)
        stretches = settled(example)
        tokens = self.aligner.tokenize(example.text, kept + (stretches or []))
        placed = {span: found for span in kept if (found := tokens.to_tokens(span))}
        counts["entities"] += len(placed)
        counts["entities_left_out"] += len(example.entities) - len(placed)
        unknown = torch.full((len(tokens),), stretches is not None)
        for stretch in filter(None, map(tokens.to_tokens, kept + stretches if stretches else [])):
            unknown[stretch.start : stretch.end] = False
        for window, row in self._input_windows(example, tokens):
            target, places = (
                Target(row, [], unknown[window.start : window.stop].clone(), example.unknown_labels),
                {},
            )
            for span, at in placed.items():
                start, end = at.start - window.start, at.end - window.start
                if start >= 0 and end <= len(window):
                    places[span] = len(target.entities)
                    target.entities.append(Span(start, end, span.label))
                elif start < len(window) and end > 0:
                    target.unknown[max(start, 0) : end] = True  # cut by the window's edge
            links = example.answer.triples()
            target.relations = [
                Relation(places[h], places[t], name) for h, name, t in links if h in places and t in places
            ]
            if not target.unknown.all():
                yield target

    @torch.no_grad()
    def read(self, examples: Sequence[Example]) -> list[TokenLogits]:
        """Compute each text's logits. A long one is encoded window by window, and sewn together in the middle of each
        overlap.

        The head then sees it whole, so no entity is cut or found twice at a seam.
        """
        self.eval()
        logits, jobs = [], []
        for example in examples:
            tokens = self.aligner.tokenize(example.text)
            logits.append(
                TokenLogits(example.text, tokens, torch.empty(len(tokens), self.heads.size, device=device()))
            )
            rows = self._input_windows(example, tokens)
            seams = [
                0,
                *((left.stop + right.start) // 2 for (left, _), (right, _) in pairwise(rows)),
                len(tokens),
            ]
            jobs += [
                (logits[-1], row, window.start, *own)
                for (window, row), own in zip(rows, pairwise(seams), strict=False)
            ]
        for group in by_budget([len(job[1].ids) for job in jobs], self.encoder.batch_tokens):
            batch = [jobs[index] for index in group]
            for scores, (text_logits, _row, first, start, end) in zip(
                self([job[1] for job in batch]), batch, strict=True
            ):
                text_logits.scores[start:end] = scores[start - first : end - first]
        return logits

    @torch.no_grad()
    def candidates(self, logits: Sequence[TokenLogits], temperature: float) -> list[Candidates]:
        """Decode every span above the confidence floor. Offsets are in characters."""
        found: dict[int, Candidates] = {}
        head = self.heads.entities
        for group in by_budget([len(text_logits.tokens) for text_logits in logits], 4 * BATCH_TOKENS):
            group = [index for index in group if len(logits[index].tokens)]
            if not group:
                continue
            scores = pad_sequence([logits[index].scores[:, : head.size] for index in group], batch_first=True)
            lengths = torch.tensor([len(logits[index].tokens) for index in group], device=device())
            for index, (likely, best) in zip(group, head.find(scores, lengths, temperature), strict=True):
                place = logits[index].tokens.to_characters
                found[index] = sorted(map(place, likely)), set(map(place, best))
        return [found.get(index, ([], set())) for index in range(len(logits))]

    @torch.no_grad()
    def _relations(self, text_logits: TokenLogits, entities: list[Span]) -> list[Relation]:
        if self.heads.relations:
            in_tokens = [span for span in map(text_logits.tokens.to_tokens, entities) if span]
            return self.heads.relations.find(text_logits.scores[:, self.heads.entities.size :], in_tokens)
        return (
            pair(text_logits.text, entities, self.card.relations, self.card.pairing)
            if self.card.pairing
            else []
        )

    def decode(self, logits: Sequence[TokenLogits]) -> list[Prediction]:
        """Turn logits into entities and relations."""
        predictions, decision = [], self.card.decision
        for text_logits, (likely, best) in zip(
            logits, self.candidates(logits, self.card.temperature), strict=True
        ):
            entities = decision.entities(
                likely, best, self.lexicon.hits(text_logits.text) if decision.asks_rules else ()
            )
            predictions.append(Prediction(entities, likely, self._relations(text_logits, entities)))
        return predictions

    def predict(self, texts: Sequence[str | Example]) -> list[Prediction]:
        """Find the entities and relations of texts. An Example brings its metadata, which a recipe may read."""
        return self.decode(self.read([Example(text) if isinstance(text, str) else text for text in texts]))

    def save(self, folder: Path) -> None:
        """Write the model's folder."""
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder.save(folder)
        save_file(self.heads.state_dict(), folder / HEAD_FILE)
        self.card.save(folder)  # last: a folder with a card is whole

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        """Open a model folder, for prediction only."""
        card = ModelCard.load(folder)
        tagger = cls(Encoder(folder, card.recipe.layers), card)
        tagger.heads.load_state_dict(load_file(folder / HEAD_FILE))
        if device().type == "cpu" and (folder / onnx_graph.FILE).exists():
            tagger.encoder.serve_from(folder / onnx_graph.FILE)
        else:
            tagger.encoder.for_prediction()
        return tagger.eval()


load = Tagger.load
