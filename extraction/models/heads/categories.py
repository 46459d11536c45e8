"""Categories: the tokens vote, and the votes are pooled by attention."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.card import ModelCard
from extraction.models.decoding.categories import CategoryDecoder
from extraction.models.encoding.targets import Target
from extraction.models.heads.base import real_tokens

NEVER = float("-inf")


class CategoryHead(nn.Module):
    def __init__(self, width: int, card: ModelCard) -> None:
        super().__init__()
        self._decoder = CategoryDecoder(card)
        self.size = self._decoder.size
        self.emit = nn.Linear(width, self.size)

    def loss(self, scores: Tensor, lengths: Tensor, targets: Sequence[Target]) -> Tensor:
        """Compute each window's loss for its document's categories. One that nobody looked for may be either."""
        votes, say = scores.chunk(2, -1)
        say = say.masked_fill(~real_tokens(lengths, scores.shape[1])[..., None], NEVER)
        logits, names = (votes * say.softmax(1)).sum(1), list(self._decoder.columns)  # (batch, categories)
        given = torch.tensor(
            [[name in t.categories for name in names] for t in targets], device=scores.device
        )
        unknown = ~given & given.new_tensor(
            [[not t.whole or name in t.unknown_labels for name in names] for t in targets]
        )
        loss = logits.new_zeros(len(targets))
        for group in self._decoder.groups:
            own = [self._decoder.columns[name] for name in group["names"]]
            if group["single"]:
                loss = loss + _one_of(logits[:, own], given[:, own], unknown[:, own], group["required"])
            else:
                each = nn.functional.binary_cross_entropy_with_logits(
                    logits[:, own], given[:, own].float(), reduction="none"
                )
                loss = loss + (each * ~unknown[:, own]).sum(1)
        return loss


def _one_of(logits: Tensor, given: Tensor, unknown: Tensor, required: bool) -> Tensor:
    """-log P(an answer that may be true): the given one, or else "none of them" or one that nobody looked for."""
    if not required:
        logits, given = nn.functional.pad(logits, (0, 1)), nn.functional.pad(given, (0, 1))
        unknown = nn.functional.pad(unknown, (0, 1), value=True)
    possible = torch.where(given.any(1, keepdim=True), given, unknown)
    possible |= ~possible.any(1, keepdim=True)  # a required answer that is missing teaches nothing
    return -logits.log_softmax(1).masked_fill(~possible, NEVER).logsumexp(1)
