"""Everything above the encoder: optional layers, and the heads for entities, relations, attributes and categories."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence

from extraction.models.card import ModelCard
from extraction.models.encoding.devices import half_precision
from extraction.models.encoding.lexicon import FEATURES
from extraction.models.encoding.targets import Target
from extraction.models.heads.attributes import AttributeHead
from extraction.models.heads.base import Head
from extraction.models.heads.categories import CategoryHead
from extraction.models.heads.global_pointer import PointerHead
from extraction.models.heads.relations import RelationHead
from extraction.models.heads.token_tags import CrfHead, SoftmaxHead

HEADS = {"crf": CrfHead, "softmax": SoftmaxHead, "pointer": PointerHead}
FEATURE_WIDTH = 64


class TaskHeads(nn.Module):
    def __init__(
        self, width: int, card: ModelCard, head: Callable[[int, ModelCard], Head] | None = None
    ) -> None:
        super().__init__()
        recipe = card.recipe
        self.dropout = nn.Dropout(recipe.dropout)
        self.features = nn.Linear(FEATURES, FEATURE_WIDTH) if recipe.dictionary else None
        self.hidden = nn.Linear(width, recipe.hidden) if recipe.hidden else None
        width = recipe.hidden or width
        if recipe.dictionary:
            width += FEATURE_WIDTH
        self.lstm = nn.LSTM(width, recipe.lstm, batch_first=True, bidirectional=True) if recipe.lstm else None
        if recipe.lstm:
            width = 2 * recipe.lstm  # both directions
        self.entities: Head = (head or HEADS[recipe.head or "crf"])(width, card)
        self.relations = (
            RelationHead(width, card) if recipe.relations == "pointer" and card.relations else None
        )
        self.attributes = AttributeHead(width, card) if card.attributes else None
        self.categories = CategoryHead(width, card) if card.categories else None

    def forward(self, hidden: Tensor, features: Tensor | None, lengths: Tensor | None) -> Tensor:
        """Compute each token's logits, as (batch, tokens, each head's scores in turn)."""
        if self.hidden:
            # Whole features are dropped for a text, not each token's own: drawing that many costs more than the layer.
            hidden = hidden * self.dropout(torch.ones_like(hidden[:, :1]))
            with half_precision():
                hidden = nn.functional.gelu(self.hidden(hidden.to(self.hidden.weight.dtype)))
        hidden = self.dropout(hidden.float())
        if self.features:
            hidden = torch.cat([hidden, self.features(features)], -1)
        if self.lstm and lengths is not None:
            packed = pack_padded_sequence(hidden, lengths, batch_first=True, enforce_sorted=False)
            hidden = self.dropout(pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0])
        elif self.lstm:
            hidden = self.lstm(hidden)[0]
        others = (self.relations, self.attributes, self.categories)
        return torch.cat([self.entities(hidden), *(head.emit(hidden) for head in others if head)], -1)

    def loss(self, scores: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss, of all heads together."""
        sizes = [head.size if head else 0 for head in (self.relations, self.attributes, self.categories)]
        entities, relations, attributes, categories = scores.split(
            [scores.shape[-1] - sum(sizes), *sizes], -1
        )
        lengths = torch.tensor([len(target) for target in targets], device=scores.device)
        loss = (
            self.entities.loss(entities, lengths, targets) if self.entities.labels else scores.new_zeros(())
        )
        for head, own in ((self.relations, relations), (self.attributes, attributes)):
            if head:
                loss = loss + torch.stack([head.loss(*pair) for pair in zip(own, targets, strict=True)])
        return loss + self.categories.loss(categories, lengths, targets) if self.categories else loss
