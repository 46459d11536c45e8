"""GlobalPointer: a score for every span up to a longest, so entities may nest.

This is the efficient form: one query and key for all labels, and a start and an end score for each.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.decoding.entities import LONGEST_SPAN, rotation
from extraction.models.decoding.entities import POINTER_DEPTH as DEPTH
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import Head

OFF = -1e4


def _rotated(vectors: Tensor) -> Tensor:
    cos, sin = map(vectors.new_tensor, rotation(vectors.shape[1]))  # (tokens, depth / 2)
    left, right = vectors.chunk(2, -1)
    return torch.cat([left * cos - right * sin, left * sin + right * cos], -1)


class PointerHead(Head):
    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card, 2 * DEPTH + 2 * len(card.labels))
        self.longest = card.recipe.longest_span or LONGEST_SPAN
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
