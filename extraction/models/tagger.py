"""A model in torch: an encoder with its heads, and what it learns from each example."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from extraction.models.card import ModelCard
from extraction.models.decoding import entities, relations
from extraction.models.decoding.arrays import Floats, Weights
from extraction.models.decoding.extractor import Extractor
from extraction.models.encoding.alignment import Aligner, InputWindow
from extraction.models.encoding.devices import device
from extraction.models.encoding.encoder import Encoder
from extraction.models.encoding.targets import Target, settled
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.training.data import TrainingData
from extraction.models.training.going_on import History
from extraction.spans import Example, Relation, flatten

HEAD_FILE = "head.safetensors"
_DECODED_WITH = (entities.TRANSITIONS, relations.ROLES, relations.POINT, relations.POINT_BIAS)


class Tagger(Extractor, nn.Module):
    def __init__(self, encoder: Encoder, card: ModelCard) -> None:
        nn.Module.__init__(self)
        tokenizer = encoder.tokenizer
        aligner = Aligner(
            tokenizer.backend_tokenizer,
            tokenizer.unk_token_id,
            by_character=bool(card.recipe.by_character),
            always_blank=card.always_blank,
        )
        super().__init__(card, aligner, encoder.window)
        self.encoder = encoder
        self.heads = self.build_heads()
        self.history: History | None = None  # only as it comes from training

    def build_heads(self) -> TaskHeads:
        """Build everything above the encoder."""
        return TaskHeads(self.encoder.width, self.card)

    def prepare(self, data: TrainingData) -> None:
        """Look at the data once before training, if this kind of tagger needs to."""

    def above(self, hidden: Tensor, ids: Tensor, features: Tensor | None, lengths: Tensor | None) -> Tensor:
        """Turn the encoder's output into each token's scores. `lengths` is None where nothing is padded."""
        scores: Tensor = self.heads(hidden, features, lengths)
        return scores

    def forward(self, rows: Sequence[InputWindow]) -> Tensor:
        here, lengths = self.encoder.model.device, torch.tensor([len(row.ids) for row in rows])
        ids = pad_sequence([torch.tensor(row.ids) for row in rows], batch_first=True).to(here)
        marks = [torch.from_numpy(row.features) for row in rows if row.features is not None]
        features = pad_sequence(marks, batch_first=True).to(here) if marks else None
        passes = [self.above(self.encoder(each), ids, features, lengths) for each in self.passes(rows)]
        return torch.cat(passes, -1) if len(passes) > 1 else passes[0]

    def score(self, rows: Sequence[InputWindow]) -> Iterator[tuple[int, Floats]]:
        """Run the network on windows, in batches of like length."""
        self.eval()
        return self.encoder.in_batches(rows, lambda batch: self(batch).float().cpu().numpy())

    def weights(self) -> Weights:
        """Give the heads' present weights."""
        return {n: w.detach().cpu().numpy() for n, w in self.heads.named_parameters() if n in _DECODED_WITH}

    def targets(self, example: Example, counts: Counter[str]) -> Iterator[Target]:
        """Turn an example into a target for each window. Entities that the head cannot hold are counted as left out."""
        kept = sorted(example.entities) if self.card.decision.nests else flatten(example.entities)
        stretches = settled(example)
        tokens = self.aligner.tokenize(example.text, kept + (stretches or []))
        placed = {span: found for span in kept if (found := tokens.to_tokens(span))}
        counts["entities"] += len(placed)
        counts["entities_left_out"] += len(example.entities) - len(placed)
        unknown = torch.full((len(tokens),), stretches is not None)
        for stretch in filter(None, map(tokens.to_tokens, kept + stretches if stretches else [])):
            unknown[stretch.start : stretch.end] = False
        links, categories = example.answer.triples(), frozenset(each.label for each in example.categories)
        for window, row in self.input_windows(example, tokens):
            target, places = (
                Target(row, [], unknown[window.start : window.stop].clone(), example.unknown_labels),
                {},
            )
            target.categories, target.whole = categories, stretches is None
            for span, at in placed.items():
                start, end = at.start - window.start, at.end - window.start
                if start >= 0 and end <= len(window):
                    places[span] = len(target.entities)
                    target.entities.append(replace(span, start=start, end=end))
                elif start < len(window) and end > 0:
                    target.unknown[max(start, 0) : end] = True  # cut by the window's edge
            target.relations = [
                Relation(places[h], places[t], name) for h, name, t in links if h in places and t in places
            ]
            if not target.unknown.all():
                yield target

    def save(self, folder: Path) -> None:
        """Write the model's folder."""
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder.save(folder)
        save_file(self.heads.state_dict(), folder / HEAD_FILE)
        if self.history:
            self.history.save(folder)
        self.card.save(folder)  # last: a folder with a card is whole

    @classmethod
    def open(cls, folder: Path) -> Self:
        """Open a model folder as it is stored: in fp32, on the CPU."""
        card = ModelCard.load(folder)
        tagger = cls(Encoder(folder, card.recipe.layers), card)
        tagger.heads.load_state_dict(load_file(folder / HEAD_FILE))
        return tagger.eval()

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Open a model folder on the device, for prediction only."""
        tagger = cls.open(folder)
        tagger.encoder.for_prediction()
        return tagger.to(device())
