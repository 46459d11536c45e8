from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.encoding.targets import Target


class Head(nn.Module):
    """Turns each token's vector into `size` scores, and a text's scores into a loss. `decoding/entities.py` reads them.

    Scores are by token, so those of a long text's windows can be sewn together before decoding.
    """

    def __init__(self, width: int, card: ModelCard, size: int) -> None:
        super().__init__()
        self.labels, self.recipe, self.size = card.labels, card.recipe, size
        self.emit = nn.Linear(width, size)

    def forward(self, hidden: Tensor) -> Tensor:
        scores: Tensor = self.emit(hidden)  # (batch, tokens, size)
        return scores

    def fit_class_weights(self, targets: Sequence[Target]) -> None:
        """Look at the targets once, before training on them."""

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each text's loss."""
        raise NotImplementedError


def real_tokens(lengths: Tensor, width: int) -> Tensor:
    """Make the mask of the tokens that are no padding."""
    return torch.arange(width, device=lengths.device) < lengths[:, None]  # (batch, tokens)
