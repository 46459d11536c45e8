"""Everything above the encoder: optional layers, the entity head and the relation head."""

from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_padded_sequence, pad_packed_sequence, pad_sequence

from extraction.models.card import ModelCard
from extraction.models.encoding.encoder import half_precision
from extraction.models.encoding.lexicon import FEATURES
from extraction.models.encoding.targets import InputWindow, Target
from extraction.models.heads.base import Head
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
        self.size = self.entities.size + (self.relations.size if self.relations else 0)

    def forward(self, hidden: Tensor, rows: Sequence[InputWindow]) -> Tensor:
        """Compute each token's logits. (batch, tokens, size): the entity head's scores, then the relation head's."""
        if self.hidden:
            # Whole features are dropped for a text, not each token's own: drawing that many costs more than the layer.
            hidden = hidden * self.dropout(hidden.new_ones(len(hidden), 1, hidden.shape[-1]))
            with half_precision():
                hidden = nn.functional.gelu(self.hidden(hidden.to(self.hidden.weight.dtype)))
        hidden = self.dropout(hidden.float())
        if self.features:
            marks = pad_sequence([row.features for row in rows if row.features is not None], batch_first=True)
            hidden = torch.cat([hidden, self.features(marks.to(hidden.device))], -1)
        if self.lstm:
            lengths = torch.tensor([len(row.ids) for row in rows])
            packed = pack_padded_sequence(hidden, lengths, batch_first=True, enforce_sorted=False)
            hidden = self.dropout(pad_packed_sequence(self.lstm(packed)[0], batch_first=True)[0])
        scores: Tensor = self.entities(hidden)
        return torch.cat([scores, self.relations.emit(hidden)], -1) if self.relations else scores

    def loss(self, scores: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss, of entities and relations together."""
        size = self.entities.size
        lengths = torch.tensor([len(target) for target in targets], device=scores.device)
        loss = self.entities.loss(scores[..., :size], lengths, targets)
        if self.relations:
            links = [
                self.relations.loss(row[:, size:], target)
                for row, target in zip(scores, targets, strict=True)
            ]
            loss = loss + torch.stack(links)
        return loss
