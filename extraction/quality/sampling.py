"""What a sample can say: intervals, and the odds of a spot check."""

import math
from collections.abc import Sequence

from extraction.quality.scores import Tally

Interval = tuple[float, float]
RESAMPLES = 1000
_Z = 1.96  # every interval is at 95%


def f1_interval(documents: Sequence[Tally]) -> Interval | None:
    """Compute an F1's 95% interval.

    A seeded bootstrap over documents. None where fewer than two of them have an entity.
    """
    import numpy as np

    rows = np.array([(2 * each.matched, each.found + each.expected) for each in documents]).reshape(-1, 2)
    if np.count_nonzero(rows[:, 1]) < 2:
        return None
    # Documents with equal counts are drawn together, so the cost does not grow with their number.
    kinds, counts = np.unique(rows, axis=0, return_counts=True)
    sums = np.random.default_rng(0).multinomial(len(rows), counts / len(rows), RESAMPLES) @ kinds
    sums = sums[sums[:, 1] > 0]
    low, high = np.quantile(sums[:, 0] / sums[:, 1], [0.025, 0.975])
    return float(low), float(high)


def rate_interval(documents: Sequence[tuple[int, int]]) -> Interval | None:
    """Compute an error rate's 95% interval.

    Wilson's, from each document's errors and entities. Errors that bunch in a few documents widen it.
    """
    errors, total = sum(wrong for wrong, _all in documents), sum(count for _wrong, count in documents)
    if not total:
        return None
    rate = errors / total
    bunching = sum((wrong - rate * count) ** 2 for wrong, count in documents) / (errors * (1 - rate) or 1)
    size = total / max(bunching, 1)
    middle = (rate + _Z**2 / (2 * size)) / (1 + _Z**2 / size)
    margin = _Z * math.sqrt(rate * (1 - rate) / size + _Z**2 / (4 * size**2)) / (1 + _Z**2 / size)
    return max(middle - margin, 0) if errors else 0.0, min(middle + margin, 1)


def _log_choose(count: int, chosen: int) -> float:
    return math.lgamma(count + 1) - math.lgamma(chosen + 1) - math.lgamma(count - chosen + 1)


def pass_chance(*, entities: int, checked: int, error_rate: float, limit: float) -> float:
    """Compute the chance that a batch with this share of wrong entities, scattered at random, shows no more than
    `limit`.
    """
    wrong, allowed = round(entities * error_rate), math.floor(round(limit * checked, 6))
    ways = (
        _log_choose(wrong, found) + _log_choose(entities - wrong, checked - found)
        for found in range(max(0, checked - entities + wrong), min(allowed, wrong) + 1)
    )
    return min(sum(math.exp(each - _log_choose(entities, checked)) for each in ways), 1)
