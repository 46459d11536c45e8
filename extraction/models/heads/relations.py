"""A pointer network for relations: given a subject, it points at the objects of each relation.

The entity head finds the subjects and the places that may be pointed at. Each pointer is a yes or no of its
own, so two subjects can share an object, and one subject can have several.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import Target
from extraction.spans import Relation, Span

DEPTH = 192
REACH = 250  # tokens between a subject and its objects
THRESHOLD = 0.4
_DISTANCES = [-64, -32, -16, -8, -4, -2, 0, 2, 4, 8, 16, 32, 64]


class RelationHead(nn.Module):
    allowed: Tensor

    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__()
        self.names, self.size = list(card.relations), 5 * DEPTH
        self._labels = {label: number for number, label in enumerate(card.labels)}
        # A token as either edge of a subject or of an object, and as lying between the two.
        self.emit = nn.Linear(width, self.size)
        self.roles = nn.Embedding(2 * len(card.labels) + len(_DISTANCES) + 1, DEPTH)
        nn.init.normal_(self.roles.weight, std=0.1)
        self.point = nn.Sequential(
            nn.GELU(), nn.Dropout(card.recipe.dropout), nn.Linear(DEPTH, len(self.names))
        )
        allowed = torch.zeros(len(card.labels), len(card.labels), len(self.names), dtype=torch.bool)
        for number, pairs in enumerate(card.relations.values()):
            for head, tail in pairs:
                allowed[self._labels[head], self._labels[tail], number] = True
        self.register_buffer("allowed", allowed, persistent=False)

    def _score(
        self, scores: Tensor, entities: Sequence[Span]
    ) -> tuple[list[tuple[int, int]], Tensor, Tensor]:
        """The pairs within reach, their logits (pairs, relations), and which of those the labels allow."""
        order = sorted(range(len(entities)), key=entities.__getitem__)
        starts = [entities[index].start for index in order]
        pairs = [
            (head, tail)
            for head, span in enumerate(entities)
            for tail in order[
                bisect_left(starts, span.start - REACH) : bisect_right(starts, span.start + REACH)
            ]
            if head != tail
        ]
        table = torch.tensor(
            [(s.start, s.end - 1, self._labels[s.label]) for s in entities], device=scores.device
        )
        places = torch.tensor(pairs, dtype=torch.long, device=scores.device).view(-1, 2)
        subject, target = table[places[:, 0]], table[places[:, 1]]  # (pairs, 3)
        *edges, gap = scores.chunk(5, -1)
        tokens = (subject[:, 0], subject[:, 1], target[:, 0], target[:, 1])
        vector = torch.stack([edge[at] for edge, at in zip(edges, tokens, strict=True)]).sum(0)
        left, right = torch.minimum(subject[:, 1], target[:, 1]), torch.maximum(subject[:, 0], target[:, 0])
        sums = gap.cumsum(0)
        vector = vector + (sums[right] - sums[left]) / (right - left).abs().clamp(min=1)[:, None]
        distance = torch.bucketize(
            target[:, 0] - subject[:, 0], torch.tensor(_DISTANCES, device=scores.device)
        )
        count = len(self._labels)
        vector = vector + self.roles(
            torch.stack([subject[:, 2], target[:, 2] + count, distance + 2 * count])
        ).sum(0)
        return pairs, self.point(vector), self.allowed[subject[:, 2], target[:, 2]]

    def loss(self, scores: Tensor, target: Target) -> Tensor:
        """Compute one text's loss over the pairs of its true entities."""
        if len(target.entities) < 2 or target.pseudo or target.unknown.any():
            return scores.new_zeros(())
        pairs, logits, allowed = self._score(scores, target.entities)
        links = {(link.head, link.tail, link.label) for link in target.relations}
        right = logits.new_tensor(
            [[(*pair, name) in links for name in self.names] for pair in pairs]
        ).view_as(logits)
        known = allowed & allowed.new_tensor([name not in target.unknown_labels for name in self.names])
        return nn.functional.binary_cross_entropy_with_logits(logits[known], right[known], reduction="sum")

    def find(self, scores: Tensor, entities: Sequence[Span]) -> list[Relation]:
        """Find the relations between these entities."""
        if len(entities) < 2:
            return []
        pairs, logits, allowed = self._score(scores, entities)
        probabilities = logits.sigmoid() * allowed
        found = probabilities >= THRESHOLD
        return [
            Relation(pairs[pair][0], pairs[pair][1], self.names[name], probability)
            for (pair, name), probability in zip(
                found.nonzero().tolist(), probabilities[found].tolist(), strict=True
            )
        ]
