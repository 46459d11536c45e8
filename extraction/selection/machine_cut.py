"""Which documents a machine may take: the errors expected in each, and the cut and check that are likely to pass."""

import math
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import product
from typing import NamedTuple

from extraction.models.inference.prediction import Prediction
from extraction.quality.corrections import Corrections
from extraction.quality.proof import Belief, Forecast
from extraction.spans import Answer, Category, Relation, Span

UNSTATED = 0.9  # the confidence of a mark that came with none
LIKELY = 0.8  # the least chance of passing that is worth a check
SAMPLES = (30, 45, 60, 80, 100, 130, 160, 200, 250, 320, 400, 500, 650, 800, 1000, 1250, 1600, 2000)
MOST_LOOKS = 4  # each one more makes every look stricter
_CUTS = 40
# Until errors have been seen, a model is taken to expect too few: by this factor, with the weight of so many errors.
_UNDERESTIMATE, _PRIOR = 1.25, 4
_BUNCH = 1.5  # and so many errors to come together
# A labeller's hope of fewer errors than this in a mark is not believed: a confidence says nothing of what was missed.
_LEAST_RATE = 0.01

Counts = tuple[float, float, float]  # of entities, relations and categories, which a spot check counts apart


class Outlook(NamedTuple):
    """One document's marks, and the errors that are expected among them."""

    marks: Counts
    expected: Counts

    def risk(self, bar: float) -> float:
        """Count the errors beyond what the bar allows it. Documents are taken in this order."""
        return sum(self.expected) - bar * sum(self.marks)


class Seen(NamedTuple):
    """A document whose machine answer has been compared with a person's."""

    outlook: Outlook
    errors: Counts

    @classmethod
    def of(cls, outlook: Outlook, found: Corrections) -> "Seen":
        """Count the errors as a spot check does."""
        return cls(outlook, (found.errors, found.relation_errors, len(found.category_changes)))


def _chance(mark: Span | Relation | Category) -> float:
    sure = UNSTATED if mark.confidence is None else mark.confidence
    return sure * math.prod(mark.attribute_confidence.values()) if isinstance(mark, Span) else sure


def outlook_of(found: Prediction) -> Outlook:
    """Add up the doubts about a prediction. A candidate that overlaps an entity is that entity's doubt already."""
    taken = {at for span in found.entities for at in range(span.start, span.end)}
    missed = sum(_chance(s) for s in found.candidates if taken.isdisjoint(range(s.start, s.end)))
    passed_over = sum(_chance(each) for each in found.category_candidates if each not in found.categories)
    entities, relations, categories = (
        sum(1 - _chance(mark) for mark in marks)
        for marks in (found.entities, found.relations, found.categories)
    )
    marks = (len(found.entities), len(found.relations), len(found.categories))
    return Outlook(marks, (entities + missed, relations, max(categories, passed_over)))


def second_guessed(answer: Answer, model: Prediction | None) -> Prediction:
    """Weigh another labeller's answer by a model's: each mark gets the mean of their two confidences."""
    if model is None:
        return Prediction(list(answer.entities), [], list(answer.relations), list(answer.categories))
    guesses: list[Span | Category] = [*model.candidates, *model.entities, *model.category_candidates]
    sure = {mark: mark.confidence or 0 for mark in guesses}
    linked = {
        (model.entities[link.head], link.label, model.entities[link.tail]): link.confidence or 0
        for link in model.relations
    }

    def mean(mark: Span | Relation | Category, other: float) -> float:
        return ((UNSTATED if mark.confidence is None else mark.confidence) + other) / 2

    def triple(link: Relation) -> tuple[Span, str, Span]:
        return answer.entities[link.head], link.label, answer.entities[link.tail]

    return Prediction(
        [replace(span, confidence=mean(span, sure.get(span, 0))) for span in answer.entities],
        [replace(span, confidence=_chance(span) / 2) for span in model.candidates],
        [replace(link, confidence=mean(link, linked.get(triple(link), 0))) for link in answer.relations],
        [replace(each, confidence=mean(each, sure.get(each, 0))) for each in answer.categories],
        [replace(each, confidence=_chance(each) / 2) for each in model.category_candidates],
    )


@dataclass(frozen=True)
class Plan:
    size: int  # the surest so many documents
    looks: tuple[int, ...]  # the sizes of the sample at which its check may stop
    checks: int  # that it takes on average to pass
    chance: float  # of passing


class _Sums:
    """Running sums over documents in the order of their risk, for one kind of mark."""

    def __init__(self, rows: Iterable[Sequence[float]], width: int) -> None:
        import numpy as np

        self._sums = np.vstack([np.zeros(width), np.array(list(rows)).reshape(-1, width)]).cumsum(0)

    def first(self, count: int) -> list[float]:
        return [float(each) for each in self._sums[count]]


def _belief(pool: list[float], size: int, seen: list[float], documents: int) -> Belief:
    """Say what to expect of one kind of mark. The errors that were seen correct those that the labeller expects."""
    (marks, squares, expected), (compared, hoped, errors, together) = pool, seen
    expected, hoped = max(expected, _LEAST_RATE * marks), max(hoped, _LEAST_RATE * compared)
    bunch = (together + _BUNCH * _PRIOR) / (errors + _PRIOR)
    scaled = expected / size * (errors + _UNDERESTIMATE * _PRIOR) / (hoped + _PRIOR)
    # What it expects must not outweigh errors that are far more.
    wrong = max(scaled, (errors - math.sqrt(bunch * errors)) / max(documents, 1))
    return Belief(
        marks=marks / size,
        rate=wrong * size / marks if marks else float(errors > 0),
        doubt=math.sqrt(bunch / (errors + _UNDERESTIMATE * _PRIOR)),
        worst=squares / marks if marks else 1,
        bunch=bunch,
    )


def _checks_of(size: int, beliefs: Sequence[Belief], bar: float) -> Iterator[Plan]:
    """Yield the ways to check one cut: up to half of it, with a sample that grows by half or doubles at each look."""
    samples = tuple(sample for sample in SAMPLES if 2 * sample <= size)
    if not samples or not beliefs or any(each.rate >= bar for each in beliefs):
        return
    forecast = Forecast(beliefs, bar, samples)
    ways = product(range(len(samples)), (2, 3), range(1, MOST_LOOKS + 1))
    for looks in sorted({samples[first::step][:count] for first, step, count in ways}):
        chance, checks = forecast.of(looks)
        yield Plan(size, looks, checks, chance)


def plan(pool: Sequence[Outlook], seen: Sequence[Seen], bar: float, *, weight: float = 1) -> Plan | None:
    """Choose the cut and the looks that save the most reading. None if nothing is likely to pass.

    `pool` is in the order of risk, and each of its documents stands for `weight` of them.
    """
    seen = sorted(seen, key=lambda each: each.outlook.risk(bar))
    risks = [each.outlook.risk(bar) for each in seen]
    sums = [
        (
            _Sums(((each.marks[kind], each.marks[kind] ** 2, each.expected[kind]) for each in pool), 3),
            _Sums(((o.marks[kind], o.expected[kind], wrong[kind], wrong[kind] ** 2) for o, wrong in seen), 4),
        )
        for kind in range(3)
    ]
    plans: list[Plan] = []
    for count in sorted({math.ceil(len(pool) * step / _CUTS) for step in range(1, _CUTS + 1)} - {0}):
        like = bisect_right(risks, pool[count - 1].risk(bar))
        every = [_belief(ours.first(count), count, theirs.first(like), like) for ours, theirs in sums]
        plans += _checks_of(round(count * weight), [each for each in every if each.marks or each.rate], bar)
    likely = [each for each in plans if each.chance >= LIKELY]
    return max(likely, key=lambda each: each.chance * (each.size - each.checks), default=None)
