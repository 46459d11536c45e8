"""A linear-chain CRF with hard constraints: likelihood, Viterbi and exact span marginals.

The sums run on probabilities, rescaled at each step, so that a step is one matrix product and an
illegal move is a true zero. Double precision keeps that safe for score gaps of several hundred.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from extraction.models.heads.base import real_tokens
from extraction.spans import Span
from extraction.tags import Scheme, may_follow, tag_names, tags_to_spans

NEVER = float("-inf")


def _weights(scores: Tensor) -> tuple[Tensor, Tensor]:
    """exp(scores) with each token's best tag at 1, and what was taken off for that."""
    top = scores.detach().amax(-1, keepdim=True)
    return (scores - top).exp(), top.squeeze(-1)


class Crf(nn.Module):
    allowed_transitions: Tensor
    opens: Tensor
    continuations: Tensor

    def __init__(self, labels: Sequence[str], scheme: Scheme, *, learned: bool = True) -> None:
        """Unless they are `learned`, all legal moves are alike."""
        super().__init__()
        self.tags = tag_names(labels, scheme)
        transitions = torch.zeros(len(self.tags), len(self.tags))  # (from, to)
        self.transitions = nn.Parameter(transitions) if learned else nn.Buffer(transitions, persistent=False)
        allowed_transitions = [
            [may_follow(before, after, scheme) for after in self.tags] for before in self.tags
        ]
        # For each tag, the tags that would carry its entity on. O's row is never used.
        prefixes = "IE" if scheme == "BIOES" else "I"
        carry_on = [
            [self.tags.index(p + tag[1:]) if tag != "O" else 0 for p in prefixes] for tag in self.tags
        ]
        self.register_buffer("allowed_transitions", torch.tensor(allowed_transitions), persistent=False)
        self.register_buffer("opens", torch.tensor([tag[0] in "BS" for tag in self.tags]), persistent=False)
        self.register_buffer("continuations", torch.tensor(carry_on), persistent=False)

    def _transitions(self, temperature: float = 1.0) -> Tensor:
        return (self.transitions.double() / temperature).masked_fill(~self.allowed_transitions, NEVER)

    def _closed(self, emissions: Tensor, lengths: Tensor) -> Tensor:
        """Emissions with one more position, and only O past each text's end, so that every entity closes."""
        scores = nn.functional.pad(emissions.double(), (0, 0, 0, 1))  # (batch, tokens + 1, tags)
        only_outside = scores.new_full((len(self.tags),), NEVER)
        only_outside[0] = 0
        return torch.where(real_tokens(lengths, scores.shape[1])[..., None], scores, only_outside)

    @staticmethod
    def _forward(weights: Tensor, transitions: Tensor) -> tuple[Tensor, Tensor]:
        alphas, scales = [], []
        arriving = transitions[0]  # a text starts as if after O
        for step in weights.unbind(1):
            alpha = arriving * step  # (batch, tags)
            scales.append(alpha.sum(-1, keepdim=True))
            alphas.append(alpha / scales[-1])
            arriving = alphas[-1] @ transitions
        return torch.stack(alphas, 1), torch.cat(scales, 1)

    def log_partition(self, emissions: Tensor, lengths: Tensor, temperature: float = 1.0) -> Tensor:
        """Compute each text's log-sum over all legal taggings."""
        weights, taken = _weights(self._closed(emissions, lengths))
        _alphas, scales = self._forward(weights, self._transitions(temperature).exp())
        return ((scales.log() + taken) * real_tokens(lengths + 1, weights.shape[1])).sum(1)  # (batch,)

    def loss(self, emissions: Tensor, lengths: Tensor, allowed: Tensor) -> Tensor:
        """Compute -log P(the tagging stays within `allowed`), for each text.

        One allowed tag a token is the usual likelihood; more say that the truth is partly unknown.
        """
        both = torch.cat([emissions, emissions.masked_fill(~allowed, NEVER)])
        every, within = self.log_partition(both, lengths.repeat(2)).chunk(2)
        return every - within

    @torch.no_grad()
    def viterbi(self, emissions: Tensor, lengths: Tensor) -> list[list[int]]:
        """Find each text's best legal tagging."""
        transitions = self._transitions()
        first, *rest = self._closed(emissions, lengths).unbind(1)
        best, pointers = transitions[0] + first, []  # (batch, tags)
        for step in rest:
            best, pointer = (best[:, :, None] + transitions).max(1)
            best = best + step
            pointers.append(pointer)
        path = [torch.zeros_like(lengths)[:, None]]  # from the closing O backwards
        for pointer in reversed(pointers):
            path.append(pointer.gather(1, path[-1]))
        rows = torch.cat(path[::-1], 1).tolist()
        return [row[:length] for row, length in zip(rows, lengths.tolist(), strict=True)]

    def best_spans(self, emissions: Tensor, lengths: Tensor) -> list[list[Span]]:
        """Find the spans of each text's best tagging."""
        return [tags_to_spans([self.tags[tag] for tag in row]) for row in self.viterbi(emissions, lengths)]

    @torch.no_grad()
    def span_marginals(
        self, emissions: Tensor, lengths: Tensor, *, floor: float, temperature: float = 1.0
    ) -> list[list[Span]]:
        """Find every span whose probability is at least `floor`, with that probability as its confidence."""
        transitions = self._transitions(temperature).exp()
        weights, _taken = _weights(self._closed(emissions / temperature, lengths))
        alphas, scales = self._forward(weights, transitions)
        weights = weights / scales[..., None]
        betas = torch.ones_like(alphas)
        for at in range(weights.shape[1] - 2, -1, -1):
            betas[:, at] = (weights[:, at + 1] * betas[:, at + 1]) @ transitions.T
        # Given the text, the tags are still a Markov chain. Follow it from each likely opening tag;
        # the mass only shrinks, so a branch that falls under the floor can be dropped.
        marginals = alphas * betas  # (batch, tokens + 1, tags)
        row, start, tag = ((marginals >= floor) & self.opens).nonzero(as_tuple=True)
        mass, at_ = marginals[row, start, tag], start
        found: list[list[Span]] = [[] for _ in lengths]
        while len(mass):
            onward = self.continuations[tag]  # (branches, 1 or 2)
            there = (row[:, None], at_[:, None] + 1, onward)
            carried = transitions[tag[:, None], onward] * weights[there] * betas[there]
            carried *= (mass / betas[row, at_, tag])[:, None]
            ending = mass - carried.sum(1)
            kept = ending >= floor
            for r, s, last, t, p in zip(
                *(x[kept].tolist() for x in (row, start, at_, tag, ending)), strict=True
            ):
                found[r].append(Span(s, last + 1, self.tags[t][2:], min(p, 1.0)))
            branch, choice = (carried >= floor).nonzero(as_tuple=True)
            row, start, at_ = row[branch], start[branch], at_[branch] + 1
            tag, mass = onward[branch, choice], carried[branch, choice]
        return found
