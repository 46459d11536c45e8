"""Weighing opinions by how reliable their authors seem, with no ground truth (Dawid and Skene, over spans)."""

from collections.abc import Sequence

from extraction.quality.disputes import clusters
from extraction.spans import Answer, Span

ROUNDS = 30
# Low, because people overlook the same entities, and the model takes each silence as independent evidence.
CUT = 0.1
_SILENT, _RIVAL, _MARKED = range(3)  # what one person did where a candidate stands


def _vote(candidate: Span, marked: set[Span]) -> int:
    if candidate in marked:
        return _MARKED
    return _RIVAL if any(candidate.overlaps(span) for span in marked) else _SILENT


def _chances(items: Sequence[int], voters: Sequence[int], votes: Sequence[int]) -> list[float]:
    """Expectation-maximisation: each candidate's chance of being an entity, from three aligned columns."""
    import numpy as np

    item, vote = np.array(items), np.array(votes)
    cell, cells = np.array(voters) * 3 + vote, (max(voters) + 1) * 3
    chance = np.bincount(item, vote == _MARKED) / np.bincount(item)
    for _round in range(ROUNDS):
        evidence = []
        for weight in (chance[item], 1 - chance[item]):
            habits = np.bincount(cell, weight, cells).reshape(-1, 3)  # (people, kinds of vote)
            habits += 5 * (habits.sum(0) + 1) / (habits.sum() + 3)  # with little work, one is like the rest
            evidence.append(np.log(habits / habits.sum(1, keepdims=True)).ravel())
        prior = (chance.sum() + 1) / (len(chance) + 2)
        odds = np.log(prior / (1 - prior)) + np.bincount(item, (evidence[0] - evidence[1])[cell])
        chance = 1 / (1 + np.exp(-odds.clip(-30, 30)))
    return [float(value) for value in chance]


def _exclusive(span: Span, other: Span, marked: Sequence[set[Span]]) -> bool:
    """Overlapping spans can both be right only if someone marked both."""
    return span.overlaps(other) and not any(span in one and other in one for one in marked)


def _consistent(likeliest_first: Sequence[Span], marked: Sequence[set[Span]]) -> list[Span]:
    kept: list[Span] = []
    for span in likeliest_first:
        if not any(_exclusive(span, other, marked) for other in kept):
            kept.append(span)
    return kept


def weighted_vote(documents: Sequence[Sequence[Answer]]) -> list[list[Span]]:
    """Find the likeliest entities of each document, from its opinions. Authors are told apart by name."""
    people: dict[str, int] = {}
    places: list[tuple[int, list[Span], list[set[Span]], int]] = []
    items, voters, votes, count = [], [], [], 0
    for index, opinions in enumerate(documents):
        authors = [people.setdefault(opinion.author, len(people)) for opinion in opinions]
        whole = [set(opinion.entities) for opinion in opinions]
        for rivals in clusters(set().union(*whole)):
            marked = [spans.intersection(rivals) for spans in whole]
            places.append((index, rivals, marked, count))
            for candidate in rivals:
                items += [count] * len(authors)
                voters += authors
                votes += [_vote(candidate, spans) for spans in marked]
                count += 1
    chances = _chances(items, voters, votes) if items else []
    chosen: list[list[Span]] = [[] for _document in documents]
    for index, rivals, marked, first in places:
        chance = dict(zip(rivals, chances[first : first + len(rivals)], strict=True))
        likely = [span for span in rivals if chance[span] > CUT or all(span in one for one in marked)]
        if all(marked) and not likely:  # they differ on what stands here, but not on whether something does
            likely = [max(rivals, key=chance.__getitem__)]
        chosen[index] += sorted(_consistent(sorted(likely, key=chance.__getitem__, reverse=True), marked))
    return chosen
