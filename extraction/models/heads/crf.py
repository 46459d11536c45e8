"""A linear-chain CRF with hard constraints, as it is trained. `decoding/lattice.py` decodes it.

The sums run on probabilities, rescaled at each step, so that a step is one matrix product and an
illegal move is a true zero. Double precision keeps that safe for score gaps of several hundred.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.decoding.lattice import lattice_of
from extraction.models.heads.base import real_tokens
from extraction.tags import Scheme

NEVER = float("-inf")


def _weights(scores: Tensor) -> tuple[Tensor, Tensor]:
    """exp(scores) with each token's best tag at 1, and what was taken off for that."""
    top = scores.detach().amax(-1, keepdim=True)
    return (scores - top).exp(), top.squeeze(-1)


class Crf(nn.Module):
    allowed_transitions: Tensor

    def __init__(self, labels: Sequence[str], scheme: Scheme) -> None:
        super().__init__()
        lattice = lattice_of(tuple(labels), scheme)
        self.tags = lattice.tags
        self.transitions = nn.Parameter(torch.zeros(len(self.tags), len(self.tags)))  # (from, to)
        self.register_buffer("allowed_transitions", torch.tensor(lattice.legal), persistent=False)

    def _transitions(self, temperature: float = 1.0) -> Tensor:
        return (self.transitions.double() / temperature).masked_fill(~self.allowed_transitions, NEVER)

    def _closed(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """Emissions with one more position, and only O past each text's end, so that every entity closes."""
        scores = nn.functional.pad(emissions.double(), (0, 0, 0, 1))  # (batch, tokens + 1, tags)
        only_outside = scores.new_full((len(self.tags),), NEVER)
        only_outside[0] = 0
        return torch.where(real_tokens(lengths, scores.shape[1])[..., None], scores, only_outside)

    @staticmethod
    def _scales(weights: Tensor, transitions: Tensor) -> Tensor:
        """What the forward sums are divided by at each step, as (batch, tokens)."""
        scales = []
        arriving = transitions[0]  # a text starts as if after O
        for step in weights.unbind(1):
            alpha = arriving * step  # (batch, tags)
            scales.append(alpha.sum(-1, keepdim=True))
            arriving = (alpha / scales[-1]) @ transitions
        return torch.cat(scales, 1)

    def log_partition(self, emissions: Tensor, lengths: Tensor, temperature: float = 1.0) -> Tensor:
        """Compute each text's log-sum over all legal taggings."""
        weights, taken = _weights(self._closed(emissions, lengths))
        scales = self._scales(weights, self._transitions(temperature).exp())
        return ((scales.log() + taken) * real_tokens(lengths + 1, weights.shape[1])).sum(1)  # (batch,)

    def loss(self, emissions: Tensor, lengths: Tensor, allowed: Tensor) -> Tensor:
        """Compute -log P(the tagging stays within `allowed`), for each text.

        One allowed tag a token is the usual likelihood; more say that the truth is partly unknown.
        """
        both = torch.cat([emissions, emissions.masked_fill(~allowed, NEVER)])
        every, within = self.log_partition(both, lengths.repeat(2)).chunk(2)
        return every - within
