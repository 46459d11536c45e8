"""Choice attributes: a linear head on an entity's edges, its inside and what stands before it."""

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.decoding.attributes import UNSAID, AttributeDecoder
from extraction.models.encoding.targets import Target


class AttributeHead(nn.Module):
    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__()
        self._decoder = AttributeDecoder(card)
        self.size = self._decoder.size
        self.emit = nn.Linear(width, self.size)

    def loss(self, scores: Tensor, target: Target) -> Tensor:
        """Compute one text's loss over the attributes of its true entities."""
        columns = self._decoder.columns
        asked = [
            (span, [columns[name, choice] for choice in choices], columns[name, value])
            for span in (target.entities if target.whole and not target.pseudo else ())
            for name, choices in self._decoder.choices.get(span.label, {}).items()
            if (value := span.attributes.get(name, UNSAID)) in choices
        ]
        if not asked:
            return scores.new_zeros(())
        spans, possible, right = zip(*asked, strict=True)
        impossible = torch.full((len(asked), len(columns)), float("-inf"))
        for row, own in zip(impossible, possible, strict=True):
            row[own] = 0
        logits = self._decoder.logits(scores, spans, scores.new_tensor) + impossible.to(scores.device)
        return nn.functional.cross_entropy(logits, torch.tensor(right, device=scores.device), reduction="sum")
