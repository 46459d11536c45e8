"""Decoding a linear-chain CRF with hard constraints: Viterbi, and exact span marginals.

The sums run on probabilities, rescaled at each step, so that a step is one matrix product and an
illegal move is a true zero. Double precision keeps that safe for score gaps of several hundred.
"""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from extraction.models.decoding.arrays import Floats
from extraction.spans import Span
from extraction.tags import Scheme, may_follow, tag_names, tags_to_spans


class Lattice:
    """The legal taggings. `emissions` are each text's (tokens, tags), and `transitions` are (from, to)."""

    def __init__(self, labels: Sequence[str], scheme: Scheme) -> None:
        self.tags = tags = tag_names(labels, scheme)
        self.legal = np.array([[may_follow(before, after, scheme) for after in tags] for before in tags])
        self._opens = np.array([tag[0] in "BS" for tag in tags])
        # For each tag, the tags that would carry its entity on. O's row is never used.
        prefixes = "IE" if scheme == "BIOES" else "I"
        self._continuations = np.array(
            [[tags.index(prefix + tag[1:]) if tag != "O" else 0 for prefix in prefixes] for tag in tags]
        )

    def _closed(self, emissions: Sequence[Floats]) -> Floats:
        """(texts, tokens + 1, tags), with only O past each text's end, so that every entity closes."""
        scores = np.full((len(emissions), max(map(len, emissions)) + 1, len(self.tags)), -np.inf)
        scores[..., 0] = 0
        for row, own in zip(scores, emissions, strict=True):
            row[: len(own)] = own
        return scores

    def _moves(self, transitions: Floats) -> Floats:
        return np.where(self.legal, transitions.astype(np.float64), -np.inf)

    def viterbi(self, emissions: Sequence[Floats], transitions: Floats) -> list[list[int]]:
        """Find each text's best legal tagging."""
        arriving, texts = np.ascontiguousarray(self._moves(transitions).T), np.arange(len(emissions))
        first, *rest = self._closed(emissions).swapaxes(0, 1)
        best = [arriving[:, 0] + first]  # a text starts as if after O
        for step in rest:
            best.append((best[-1][:, None] + arriving).max(2) + step)  # (texts, tags)
        path = [np.zeros_like(texts)]  # from the closing O backwards
        for before in best[-2::-1]:
            path.append((before + arriving[path[-1]]).argmax(1))
        rows = np.stack(path[::-1], 1).tolist()
        return [row[: len(own)] for row, own in zip(rows, emissions, strict=True)]

    def best_spans(self, emissions: Sequence[Floats], transitions: Floats) -> list[set[Span]]:
        """Find the spans of each text's best tagging."""
        paths = self.viterbi(emissions, transitions)
        return [set(tags_to_spans([self.tags[tag] for tag in path])) for path in paths]

    def span_marginals(
        self, emissions: Sequence[Floats], transitions: Floats, *, floor: float, temperature: float = 1.0
    ) -> list[list[Span]]:
        """Find every span whose probability is at least `floor`, with that probability as its confidence."""
        moves, scores = np.exp(self._moves(transitions) / temperature), self._closed(emissions) / temperature
        weights = np.exp(scores - scores.max(-1, keepdims=True))
        alphas, betas, arriving = np.empty_like(weights), np.ones_like(weights), moves[0]
        for at in range(weights.shape[1]):
            weights[:, at] /= (arriving * weights[:, at]).sum(-1, keepdims=True)
            alphas[:, at] = arriving * weights[:, at]
            arriving = alphas[:, at] @ moves
        for at in range(weights.shape[1] - 2, -1, -1):
            betas[:, at] = (weights[:, at + 1] * betas[:, at + 1]) @ moves.T
        # Given the text, the tags are still a Markov chain. Follow it from each likely opening tag;
        # the mass only shrinks, so a branch that falls under the floor can be dropped.
        marginals = alphas * betas
        row, start, tag = np.nonzero((marginals >= floor) & self._opens)
        mass, last = marginals[row, start, tag], start
        found: list[list[Span]] = [[] for _text in emissions]
        while len(mass):
            onward = self._continuations[tag]  # (branches, 1 or 2)
            there = (row[:, None], last[:, None] + 1, onward)
            carried = moves[tag[:, None], onward] * weights[there] * betas[there]
            carried *= (mass / betas[row, last, tag])[:, None]
            ending = mass - carried.sum(1)
            ended = (column[ending >= floor].tolist() for column in (row, start, last, tag, ending))
            for text, first, final, its_tag, probability in zip(*ended, strict=True):
                found[text].append(Span(first, final + 1, self.tags[its_tag][2:], min(probability, 1.0)))
            branch, choice = np.nonzero(carried >= floor)
            row, start, last = row[branch], start[branch], last[branch] + 1
            tag, mass = onward[branch, choice], carried[branch, choice]
        return found


@lru_cache(maxsize=16)
def lattice_of(labels: tuple[str, ...], scheme: Scheme | None) -> Lattice:
    """Give the lattice of these labels, which is built once."""
    return Lattice(labels, scheme or "BIOES")
