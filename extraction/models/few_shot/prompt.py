"""Prompt and span, in the style of UIE: a label's name or definition, then the text, with start and end pointers.

One pass a label, and one pair of pointers for all, so it can be asked about a label that it never trained on.
"""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import InputWindow, Target
from extraction.models.heads.base import FLOOR, Candidates, Head, real_tokens
from extraction.models.heads.task_heads import TaskHeads
from extraction.models.recipe import Recipe
from extraction.models.tagger import CONTEXT_TOKENS, Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.pipeline import train
from extraction.spans import Span


class EdgeHead(Head):
    """A token's scores are a start and an end for each label in turn."""

    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__(width, card, 2)
        nn.init.constant_(self.emit.bias, -4.0)
        self.size = 2 * len(card.labels)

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

    def find(self, scores: Tensor, lengths: Tensor, temperature: float) -> list[Candidates]:
        """Pair each likely start with its nearest likely end."""
        found: list[Candidates] = []
        for row, length in zip((scores / temperature).sigmoid(), lengths.tolist(), strict=True):
            edges, spans = row[:length].unflatten(-1, (-1, 2)), []
            for start, label in (edges[..., 0] >= FLOOR).nonzero().tolist():
                ends = edges[start : start + (self.recipe.longest_span or 30), label, 1]
                last = int((ends >= ends.max() / 2).int().argmax())  # the nearest likely end
                if (probability := float(edges[start, label, 0] * ends[last]) ** 0.5) >= FLOOR:
                    spans.append(Span(start, start + last + 1, self.labels[label], probability))
            found.append((spans, set()))
        return found


class PromptTagger(Tagger):
    reserved = CONTEXT_TOKENS + 1

    def build_heads(self) -> TaskHeads:
        """Build the pointers that all labels share."""
        return TaskHeads(self.encoder.width, self.card, EdgeHead)

    def ask_about(self, definitions: dict[str, str]) -> None:
        """Add the labels that it lacks. Labels that it has trained on keep the prompts that they had."""
        new = {name: about for name, about in definitions.items() if name not in self.card.labels}
        self.card.definitions |= new
        self.card.labels += new  # the head shares this list
        self.heads.size = self.heads.entities.size = 2 * len(self.card.labels)

    def forward(self, rows: Sequence[InputWindow]) -> Tensor:
        passes = []
        for label in self.card.labels:
            prompt = self.aligner.tokenize(f"{label} {self.card.definitions.get(label, '')}").ids[
                :CONTEXT_TOKENS
            ]
            passes.append(super().forward([replace(row, context=prompt) for row in rows]))
        return torch.cat(passes, -1)


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Train a prompt tagger."""
    return train(data, recipe, report, kind=PromptTagger)


load = PromptTagger.load
