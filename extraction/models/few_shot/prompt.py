"""Prompt and span, in the style of UIE: a label's name or definition, then the text, with start and end pointers.

One pass a label, and one pair of pointers for all, so it can be asked about a label that it never trained on.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import Head, real_tokens
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.pipeline import train


class EdgeHead(Head):
    """A token's scores are a start and an end for each label in turn."""

    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card, 2)
        nn.init.constant_(self.emit.bias, -4.0)

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss over starts and ends."""
        edges = scores.unflatten(-1, (-1, 2))  # (batch, tokens, labels, 2)
        right, known = (
            torch.zeros(edges.shape),
            real_tokens(lengths.cpu(), edges.shape[1])[..., None, None].repeat(1, 1, *edges.shape[2:]),
        )
        for index, target in enumerate(targets):
            known[index, : len(target)] &= ~target.unknown[:, None, None]
            known[index, :, [label in target.unknown_labels for label in self.labels]] = False
            for span in target.entities:
                right[index, [span.start, span.end - 1], self.labels.index(span.label), [0, 1]] = 1
        each = nn.functional.binary_cross_entropy_with_logits(edges, right.to(edges.device), reduction="none")
        return (each * known.to(edges.device)).sum((1, 2, 3))


class PromptTagger(Tagger):
    def build_heads(self) -> TaskHeads:
        """Build the pointers that all labels share."""
        return TaskHeads(self.encoder.width, self.card, EdgeHead)


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Train a prompt tagger."""
    return train(data, recipe, report, kind=PromptTagger)
