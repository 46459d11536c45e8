"""GlobalPointer: a score for every span up to a longest, so entities may nest.

This is the efficient form: one query and key for all labels, and a start and an end score for each.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import FLOOR, Candidates, Head
from extraction.spans import Span

DEPTH = 64
OFF = -1e4


def _rotated(vectors: Tensor) -> Tensor:
    """Rotary positions: a product of two then depends on their distance."""
    places = torch.arange(vectors.shape[1], device=vectors.device, dtype=torch.double)
    angles = places[:, None] * 10_000 ** -torch.linspace(0, 1, DEPTH // 2, device=vectors.device)
    cos, sin = angles.cos().float(), angles.sin().float()  # (tokens, depth / 2)
    left, right = vectors.chunk(2, -1)
    return torch.cat([left * cos - right * sin, left * sin + right * cos], -1)


class PointerHead(Head):
    nests = True

    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card, 2 * DEPTH + 2 * len(card.labels))
        self.longest = card.recipe.longest_span or 30
        nn.init.constant_(self.emit.bias[2 * DEPTH :], -3.0)  # nearly every span is none

    def _spans(self, scores: Tensor, lengths: Tensor) -> Tensor:
        tokens, labels = scores.shape[1], len(self.labels)
        longest = min(self.longest, tokens)
        query, key, opens, closes = scores.split([DEPTH, DEPTH, labels, labels], -1)

        def ahead(by_token: Tensor) -> Tensor:
            padded = nn.functional.pad(by_token, (0, 0, 0, longest - 1))
            return padded.unfold(1, longest, 1)  # (batch, start, *, length)

        fit = (_rotated(query)[..., None] * ahead(_rotated(key))).sum(2, keepdim=True) / DEPTH**0.5
        places = torch.arange(tokens, device=scores.device)
        last = places[:, None] + places[:longest]
        outside = last[None, :, None] >= lengths[:, None, None, None]
        spans: Tensor = fit + opens[..., None] + ahead(closes)  # (batch, start, label, length)
        return spans.masked_fill(outside, OFF)

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss, with each span a yes or no of its own."""
        spans = self._spans(scores, lengths)
        right, ignored = torch.zeros(2, *spans.shape, dtype=torch.bool)
        for index, target in enumerate(targets):
            for span in target.entities:
                if len(span) <= spans.shape[-1]:
                    right[index, span.start, self.labels.index(span.label), len(span) - 1] = True
            ignored[index, :, [label in target.unknown_labels for label in self.labels]] = True
            # A span is known to be none only if some token of it was looked at.
            unknown = nn.functional.pad(target.unknown, (0, spans.shape[-1] - 1), value=True)
            ignored[index, : len(target)] |= unknown.unfold(0, spans.shape[-1], 1).cummin(-1).values[:, None]
        right, ignored = right.to(spans.device), ignored.to(spans.device)
        each = nn.functional.binary_cross_entropy_with_logits(spans, right.float(), reduction="none")
        return (each * torch.where(right, self.recipe.positive_weight, (~ignored).float())).sum((1, 2, 3))

    def find(self, scores: Tensor, lengths: Tensor, temperature: float) -> list[Candidates]:
        """Decode every span above the confidence floor."""
        # Taking the positives' weight out again leaves the odds as they are in the data.
        odds = self._spans(scores, lengths) - torch.tensor(self.recipe.positive_weight).log()
        probabilities = (odds / temperature).sigmoid()
        found: list[Candidates] = [([], set()) for _ in lengths]
        likely = probabilities >= FLOOR
        for (row, start, label, extra), probability in zip(
            likely.nonzero().tolist(), probabilities[likely].tolist(), strict=True
        ):
            found[row][0].append(Span(start, start + extra + 1, self.labels[label], probability))
        return found
