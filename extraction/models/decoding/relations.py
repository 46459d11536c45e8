"""Relations from the pointer network's scores: given a subject, it points at the objects of each relation.

Each pointer is a yes or no of its own, so two subjects can share an object, and one subject can have several.
"""

from bisect import bisect_left, bisect_right
from collections.abc import Callable, Sequence
from types import ModuleType
from typing import TYPE_CHECKING, Any

import numpy as np

from extraction.models.decoding.arrays import Floats, Ints, Weights, gelu, sigmoid
from extraction.spans import Relation, Span

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

DEPTH = 192
REACH = 250  # tokens between a subject and its objects
FLOOR = 0.1  # of a pointer's own probability, for a relation to be considered
DISTANCES = [-64, -32, -16, -8, -4, -2, 0, 2, 4, 8, 16, 32, 64]
ROLES, POINT, POINT_BIAS = "relations.roles.weight", "relations.point.2.weight", "relations.point.2.bias"
PAIRS_AT_ONCE = 20_000


def _maximum_between(values: Any, left: Ints, right: Ints, arrays: ModuleType) -> Any:
    """Each pair's maximum over the tokens from after `left` up to `right`, as that of two stretches of 2ⁿ tokens."""
    first, last = np.minimum(left + 1, right), np.maximum(left, right)
    levels, found = np.log2(last - first + 1).astype(int), values[first]
    for level in range(1, levels.max() + 1):
        values = arrays.maximum(values[: -(2 ** (level - 1))], values[2 ** (level - 1) :])
        chosen = np.flatnonzero(levels == level)
        found[chosen] = arrays.maximum(values[first[chosen]], values[last[chosen] - 2**level + 1])
    return found


class RelationDecoder:
    def __init__(self, card: "ModelCard") -> None:
        # A token as either edge of a subject or of an object, and as lying between the two. Then once more as
        # lying between them, and as the start of a subject and of an object that are multiplied.
        self._parts = 5 if card.additive_pairs else 8
        self.size = self._parts * DEPTH
        self.names = list(card.relations)
        self._labels = {label: number for number, label in enumerate(card.labels)}
        self._allowed = np.zeros((len(card.labels), len(card.labels), len(self.names)), dtype=bool)
        for number, pairs in enumerate(card.relations.values()):
            for head, tail in pairs:
                self._allowed[self._labels[head], self._labels[tail], number] = True

    def pairs(self, entities: Sequence[Span]) -> tuple[Ints, Ints, Any]:
        """List the pairs within reach that some relation may link.

        As their positions (pairs, 2); each end's first token, last token and label (pairs, 2, 3); and which
        relations their labels allow (pairs, relations).
        """
        order = sorted(range(len(entities)), key=entities.__getitem__)
        starts = [entities[index].start for index in order]
        near = [
            (head, tail)
            for head, span in enumerate(entities)
            for tail in order[
                bisect_left(starts, span.start - REACH) : bisect_right(starts, span.start + REACH)
            ]
            if head != tail
        ]
        table = np.array([(s.start, s.end - 1, self._labels[s.label]) for s in entities], dtype=np.int64)
        places = np.array(near, dtype=np.int64).reshape(-1, 2)
        ends = table.reshape(-1, 3)[places]
        allowed = self._allowed[ends[:, 0, 2], ends[:, 1, 2]]
        kept = allowed.any(1)
        return places[kept], ends[kept], allowed[kept]

    def vectors(
        self,
        scores: Any,
        ends: Ints,
        roles: Any,
        floats: Callable[[Any], Any] = np.float32,
        arrays: ModuleType = np,
    ) -> Any:
        """Compute each pair's vector. Training passes tensors, torch, and `floats` to make a tensor of an array."""
        first, last = ends[:, :, 0].min(), ends[:, :, 1].max()  # of a long text, only this much is read
        parts = scores[first : last + 1].reshape(-1, self._parts, DEPTH)
        subject, target = (ends[:, end] - [first, first, 0] for end in (0, 1))
        edges = (subject[:, 0], subject[:, 1], target[:, 0], target[:, 1])
        vector = sum(parts[at, part] for part, at in enumerate(edges))
        left, right = np.minimum(subject[:, 1], target[:, 1]), np.maximum(subject[:, 0], target[:, 0])
        sums = parts[:, 4].cumsum(0)
        vector = vector + (sums[right] - sums[left]) / floats(np.abs(right - left).clip(min=1)[:, None])
        if self._parts > 5:
            vector = vector + _maximum_between(parts[:, 5], left, right, arrays)
            vector = vector + parts[subject[:, 0], 6] * parts[target[:, 0], 7]
        distance, count = np.searchsorted(DISTANCES, target[:, 0] - subject[:, 0]), len(self._labels)
        return vector + roles[np.stack([subject[:, 2], target[:, 2] + count, distance + 2 * count])].sum(0)

    def find(self, scores: Floats, entities: Sequence[Span], weights: Weights) -> list[Relation]:
        """Find the candidate relations between these entities, each with the pointer's own probability."""
        (places, ends, allowed), found = self.pairs(entities), []
        for first in range(0, len(places), PAIRS_AT_ONCE):
            part = slice(first, first + PAIRS_AT_ONCE)
            logits = gelu(self.vectors(scores, ends[part], weights[ROLES])) @ weights[POINT].T
            probabilities = sigmoid(logits + weights[POINT_BIAS]) * allowed[part]
            for pair, name in np.argwhere(probabilities >= FLOOR).tolist():
                head, tail = places[first + pair].tolist()
                found.append(Relation(head, tail, self.names[name], float(probabilities[pair, name])))
        return found
