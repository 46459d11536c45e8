"""BERT-CRF: an encoder and a CRF head, and the one way from texts to spans."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from extraction.models.alignment import Aligner, Tokens, windows
from extraction.models.batching import by_budget
from extraction.models.card import Card
from extraction.models.crf import Crf
from extraction.models.encoder import Encoder, device, has_bf16
from extraction.spans import Prediction, without_overlaps

FLOOR = 0.05  # less likely spans are not reported
# A span raises the expected F1 if its chance is over about half of F1. Of rivals, the best path's wins.
THRESHOLD = 0.35
BATCH_TOKENS = 2048
HEAD_FILE = "head.safetensors"


@dataclass(frozen=True)
class Reading:
    """A text as the encoder saw it; decoding it again, at another temperature say, is cheap."""

    tokens: Tokens
    emissions: Tensor  # (tokens, tags)


class CrfHead(nn.Module):
    def __init__(self, width: int, card: Card) -> None:
        super().__init__()
        self.crf = Crf(card.labels, card.recipe.scheme)
        self.dropout = nn.Dropout(card.recipe.dropout)
        self.emit = nn.Linear(width, len(self.crf.tags))

    def forward(self, hidden: Tensor) -> Tensor:
        emissions: Tensor = self.emit(self.dropout(hidden))  # (batch, tokens, tags)
        return emissions


class Tagger(nn.Module):
    def __init__(self, encoder: Encoder, card: Card) -> None:
        super().__init__()
        self.card, self.encoder = card, encoder
        self.head = CrfHead(encoder.width, card)
        self.aligner = Aligner(encoder.tokenizer, by_character=bool(card.recipe.by_character))
        self.to(device())

    def forward(self, rows: Sequence[Sequence[int]]) -> Tensor:
        emissions: Tensor = self.head(self.encoder(rows))
        return emissions

    @torch.no_grad()
    def read(self, texts: Sequence[str]) -> list[Reading]:
        """A long text is encoded window by window and sewn together in the middle of each overlap.

        The CRF then sees it whole, so no entity is cut or found twice at a seam.
        """
        self.eval()
        tags = len(self.head.crf.tags)
        readings, jobs = [], []
        for text in texts:
            tokens = self.aligner.tokenize(text)
            readings.append(Reading(tokens, torch.empty(len(tokens), tags, device=device())))
            cut = windows(text, tokens, self.encoder.window)
            seams = [0, *((left.stop + right.start) // 2 for left, right in pairwise(cut)), len(tokens)]
            jobs += [(readings[-1], window, own) for window, own in zip(cut, pairwise(seams), strict=False)]
        for group in by_budget([len(window) for _reading, window, _own in jobs], BATCH_TOKENS):
            batch = [jobs[index] for index in group]
            emissions = self(
                [reading.tokens.ids[window.start : window.stop] for reading, window, _own in batch]
            )
            for row, (reading, window, (start, end)) in zip(emissions, batch, strict=True):
                reading.emissions[start:end] = row[start - window.start : end - window.start]
        return readings

    def _decode(self, readings: Sequence[Reading], temperature: float) -> Iterator[Prediction]:
        emissions = pad_sequence([reading.emissions for reading in readings], batch_first=True)
        lengths = torch.tensor([len(reading.tokens) for reading in readings], device=device())
        best = self.head.crf.best_spans(emissions, lengths)
        likely = self.head.crf.span_marginals(emissions, lengths, floor=FLOOR, temperature=temperature)
        for reading, chosen, spans in zip(readings, map(set, best), map(sorted, likely), strict=True):
            sure = [span for span in spans if (span.confidence or 0) >= THRESHOLD]
            entities = without_overlaps(sorted(sure, key=lambda s: (s not in chosen, -(s.confidence or 0))))
            place = reading.tokens.to_characters
            yield Prediction([place(span) for span in entities], [place(span) for span in spans])

    def decode(self, readings: Sequence[Reading], temperature: float) -> list[Prediction]:
        found: dict[int, Prediction] = {}
        for group in by_budget([len(reading.tokens) for reading in readings], 8 * BATCH_TOKENS):
            found.update(
                zip(group, self._decode([readings[index] for index in group], temperature), strict=True)
            )
        return [found[index] for index in range(len(readings))]

    def predict(self, texts: Sequence[str]) -> list[Prediction]:
        return self.decode(self.read(texts), self.card.temperature)

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self.encoder.save(folder)
        save_file(self.head.state_dict(), folder / HEAD_FILE)
        self.card.save(folder)  # last: a folder with a card is whole

    @classmethod
    def load(cls, folder: Path) -> "Tagger":
        """For prediction only: the encoder's weights may be rounded to bf16."""
        card = Card.load(folder)
        tagger = cls(Encoder(folder), card)
        tagger.head.load_state_dict(load_file(folder / HEAD_FILE))
        if has_bf16():
            tagger.encoder.to(torch.bfloat16)
        return tagger.eval()
