"""Candidate spans from each kind of entity head's scores. Spans here count tokens."""

import math
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

import numpy as np

from extraction.models.decoding.arrays import Floats, Weights, sigmoid, softmax
from extraction.models.decoding.lattice import lattice_of
from extraction.spans import Span

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

FLOOR = 0.05  # less likely spans are not reported
POINTER_DEPTH = 64
LONGEST_SPAN = 30  # tokens, where a recipe does not say
TRANSITIONS = "entities.crf.transitions"

Candidates = tuple[list[Span], set[Span]]  # candidates with their confidences, and those on the best path


class EntityDecoder:
    nests = False

    def __init__(self, card: "ModelCard") -> None:
        self.labels, self.recipe = card.labels, card.recipe

    @property
    def size(self) -> int:
        """How many scores a token has."""
        raise NotImplementedError

    def find(self, scores: Floats, temperature: float) -> list[Span]:
        """Decode one text's likely spans."""
        raise NotImplementedError

    def find_all(self, texts: Sequence[Floats], weights: Weights, temperature: float) -> list[Candidates]:
        """Decode each text's likely spans, and those on its best path if there is such a thing."""
        return [(self.find(scores, temperature), set()) for scores in texts]


class TagDecoder(EntityDecoder):
    """One tag a token. With no learned transitions, illegal runs are repaired by weighing only the legal ones."""

    def __init__(self, card: "ModelCard") -> None:
        super().__init__(card)
        self._lattice = lattice_of(tuple(card.labels), card.recipe.scheme)

    @property
    def size(self) -> int:
        return len(self._lattice.tags)

    def find_all(self, texts: Sequence[Floats], weights: Weights, temperature: float) -> list[Candidates]:
        transitions = weights.get(TRANSITIONS, np.zeros((self.size, self.size)))
        likely = self._lattice.span_marginals(texts, transitions, floor=FLOOR, temperature=temperature)
        if TRANSITIONS not in weights:
            return [(spans, set()) for spans in likely]
        return list(zip(likely, self._lattice.best_spans(texts, transitions), strict=True))


def rotation(tokens: int) -> tuple[Floats, Floats]:
    """Give the cosines and sines of rotary positions, by which a product of two depends on their distance."""
    angles = np.arange(tokens)[:, None] * 10_000 ** -np.linspace(0, 1, POINTER_DEPTH // 2)
    return np.cos(angles).astype(np.float32), np.sin(angles).astype(np.float32)


class PointerDecoder(EntityDecoder):
    """GlobalPointer. A token has a query, a key, and for each label a score as a start and one as an end."""

    nests = True

    @property
    def size(self) -> int:
        return 2 * POINTER_DEPTH + 2 * len(self.labels)

    def find(self, scores: Floats, temperature: float) -> list[Span]:
        tokens, (cos, sin) = len(scores), rotation(len(scores))
        query, key = (
            np.hstack([left * cos - right * sin, left * sin + right * cos])
            for left, right in (np.hsplit(part, 2) for part in np.hsplit(scores[:, : 2 * POINTER_DEPTH], 2))
        )
        opens, closes = np.hsplit(scores[:, 2 * POINTER_DEPTH :], 2)
        # Taking the positives' weight out again leaves the odds as they are in the data.
        opens = opens - math.log(self.recipe.positive_weight)
        found, lowest = [], temperature * math.log(FLOOR / (1 - FLOOR))
        for extra in range(min(self.recipe.longest_span or LONGEST_SPAN, tokens)):
            fit = (query[: tokens - extra] * key[extra:]).sum(1, keepdims=True) / POINTER_DEPTH**0.5
            odds = fit + opens[: tokens - extra] + closes[extra:]  # (start, label)
            for start, label in np.argwhere(odds >= lowest).tolist():
                probability = float(sigmoid(odds[start, label] / temperature))
                found.append(Span(start, start + extra + 1, self.labels[label], probability))
        return found


class EdgeDecoder(EntityDecoder):
    """The prompt method's. A token has a start and an end score for each label in turn."""

    @property
    def size(self) -> int:
        return 2 * len(self.labels)

    def find(self, scores: Floats, temperature: float) -> list[Span]:
        edges, found = sigmoid(scores / temperature).reshape(len(scores), -1, 2), []
        for start, label in np.argwhere(edges[..., 0] >= FLOOR).tolist():
            ends = edges[start : start + (self.recipe.longest_span or LONGEST_SPAN), label, 1]
            last = int((ends >= ends.max() / 2).argmax())  # the nearest likely end
            if (probability := float(edges[start, label, 0] * ends[last]) ** 0.5) >= FLOOR:
                found.append(Span(start, start + last + 1, self.labels[label], probability))
        return found


class WordDecoder(EntityDecoder):
    """EntLM's. A token has the score of itself, of each label's word, and of all other words together.

    Neighbours with one label make one entity, so two of a kind that touch are not told apart.
    """

    @property
    def size(self) -> int:
        return len(self.labels) + 2

    def find(self, scores: Floats, temperature: float) -> list[Span]:
        probabilities = softmax(scores[:, :-1] / temperature)
        best, sure = probabilities.argmax(1).tolist(), probabilities.max(1).tolist()
        runs = [(word, list(run)) for word, run in groupby(range(len(best)), best.__getitem__) if word]
        return [
            Span(run[0], run[-1] + 1, self.labels[word - 1], min(sure[at] for at in run))
            for word, run in runs
        ]


def entity_decoder(card: "ModelCard") -> EntityDecoder:
    """Choose the decoder of a model's method, or else of its head."""
    by_head = PointerDecoder if card.recipe.head == "pointer" else TagDecoder
    return {"prompt": EdgeDecoder, "entlm": WordDecoder}.get(card.recipe.method, by_head)(card)
