from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import Card
from extraction.models.encoding.targets import Target
from extraction.spans import Span

FLOOR = 0.05  # less likely spans are not reported

Found = tuple[list[Span], set[Span]]  # candidates with their confidences, and those on the best path


class Head(nn.Module):
    """Turns each token's vector into `size` scores, and a text's scores into a loss or into spans.

    Scores are by token, so those of a long text's windows can be sewn together before decoding.
    """

    nests = False

    def __init__(self, width: int, card: Card, size: int) -> None:
        super().__init__()
        self.labels, self.recipe, self.size = card.labels, card.recipe, size
        self.emit = nn.Linear(width, size)

    def forward(self, hidden: Tensor) -> Tensor:
        scores: Tensor = self.emit(hidden)  # (batch, tokens, size)
        return scores

    def study(self, targets: Sequence[Target]) -> None:
        """Called once, before training on these."""

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """One for each text."""
        raise NotImplementedError

    def find(self, scores: Tensor, lengths: Tensor, temperature: float) -> list[Found]:
        raise NotImplementedError


def real_tokens(lengths: Tensor, width: int) -> Tensor:
    return torch.arange(width, device=lengths.device) < lengths[:, None]  # (batch, tokens)
