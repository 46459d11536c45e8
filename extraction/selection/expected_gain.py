"""What more labelling may bring."""

import math
import random
from collections.abc import Sequence
from statistics import linear_regression, quantiles

from extraction.quality.scores import Tally

RESAMPLES = 200


def expected_gain(points: Sequence[tuple[int, float]], more: int) -> float | None:
    """Estimate the gain from more labels.

    From (documents, F1) points: what is left of F1 is taken to shrink as a power of the documents.
    """
    usable = [(math.log(documents), math.log(max(1 - f1, 0.001))) for documents, f1 in points if documents]
    if len({size for size, _error in usable}) < 3:
        return None
    slope = min(linear_regression(*zip(*usable[-3:], strict=True)).slope, 0)
    documents, f1 = points[-1]
    return float((1 - f1) * (1 - (1 + more / documents) ** slope))


def gain_between(points: Sequence[tuple[int, float]], done: int, more: int) -> float | None:
    """Estimate the gain from `more` documents, where `done` are labelled beyond the curve's last point."""
    before, after = expected_gain(points, done), expected_gain(points, done + more)
    return None if after is None else after - (before or 0)


def gain_range(
    points: Sequence[tuple[int, Sequence[Tally]]], done: int, more: int
) -> tuple[float, float] | None:
    """Give the range that holds that gain in 9 of 10 resamples of dev. A point has a tally for each dev document."""
    rng, size, gains = random.Random(0), len(points[0][1]), []
    for _resample in range(RESAMPLES):
        drawn = rng.choices(range(size), k=size)
        curve = [(documents, sum((own[n] for n in drawn), Tally()).f1 or 0) for documents, own in points]
        if (gain := gain_between(curve, done, more)) is None:
            return None
        gains.append(gain)
    low, *_others, high = quantiles(gains, n=20, method="inclusive")
    return low, high
