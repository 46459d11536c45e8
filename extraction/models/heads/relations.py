"""A pointer network for relations, as it is trained. `decoding/relations.py` says how it scores a pair."""

import numpy as np
import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.decoding.relations import DEPTH, DISTANCES, RelationDecoder
from extraction.models.encoding.targets import Target


class RelationHead(nn.Module):
    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__()
        self._decoder = RelationDecoder(card)
        self.size = self._decoder.size
        self.emit = nn.Linear(width, self.size)
        self.roles = nn.Embedding(2 * len(card.labels) + len(DISTANCES) + 1, DEPTH)
        nn.init.normal_(self.roles.weight, std=0.1)
        self.point = nn.Sequential(
            nn.GELU(), nn.Dropout(card.recipe.dropout), nn.Linear(DEPTH, len(card.relations))
        )

    def loss(self, scores: Tensor, target: Target) -> Tensor:
        """Compute one text's loss over the pairs of its true entities."""
        (places, ends, allowed), names = self._decoder.pairs(target.entities), self._decoder.names
        if not len(places) or target.pseudo or target.unknown.any():
            return scores.new_zeros(())
        logits = self.point(self._decoder.vectors(scores, ends, self.roles.weight, scores.new_tensor, torch))
        links = {(link.head, link.tail, link.label) for link in target.relations}
        right = logits.new_tensor([[(*pair, name) in links for name in names] for pair in places.tolist()])
        known = logits.new_tensor(allowed & np.array([name not in target.unknown_labels for name in names]))
        return nn.functional.binary_cross_entropy_with_logits(logits, right, known, reduction="sum")
