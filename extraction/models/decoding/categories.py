"""A document's categories, from the scores of its tokens."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

import numpy as np

from extraction.models.decoding.arrays import Floats, sigmoid, softmax
from extraction.spans import Category

if TYPE_CHECKING:
    from extraction.models.card import CategoryGroup, ModelCard

THRESHOLD = 0.5


class CategoryDecoder:
    """Each token has a vote on each category, and a say in how much that vote counts.

    So one telling sentence can decide a long document, across its windows.
    """

    def __init__(self, card: "ModelCard") -> None:
        self.groups = card.categories
        self.columns = {
            name: number for number, name in enumerate(n for g in self.groups for n in g["names"])
        }
        self.size = 2 * len(self.columns)

    def probabilities(self, scores: Floats, temperature: float) -> list[Category]:
        """Give every category with its probability. Those of a one-of group sum to at most 1."""
        votes, say = np.hsplit(scores.astype(np.float64), 2)
        logits = (votes * softmax(say, 0)).sum(0) / temperature
        found: list[Category] = []
        for group in self.groups:
            own = logits[[self.columns[name] for name in group["names"]]]
            if not group["single"]:
                probabilities = sigmoid(own)
            else:  # "none of them" has the logit 0
                probabilities = softmax(own) if group["required"] else softmax(np.append(own, 0))[:-1]
            found += map(Category, group["names"], probabilities.tolist())
        return found


def chosen(candidates: Sequence[Category], groups: Sequence["CategoryGroup"]) -> list[Category]:
    """Choose among categories with their probabilities, as their groups allow."""
    found = []
    for group in groups:
        own = sorted((c for c in candidates if c.label in group["names"]), key=lambda c: -(c.confidence or 0))
        chances = [category.confidence or 0 for category in own]
        if group["single"]:
            count = int(bool(own) and chances[0] >= 1 - sum(chances))
        else:
            count = sum(chance >= THRESHOLD for chance in chances)
        found += own[: max(count, group["required"])]
    return found
