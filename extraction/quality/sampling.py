"""What a sample can say: intervals, and the odds of a spot check."""

import math
from collections.abc import Sequence

from extraction.quality.scores import Tally

Interval = tuple[float, float]
RESAMPLES = 1000
# Double sampling: a first result from half the limit up to twice the limit is close, and triples the sample.
CLOSE, GROWTH = (0.5, 2), 3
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


def _allowed(limit: float, checked: int) -> int:
    return math.floor(round(limit * checked, 6))


def _errors_found(entities: int, wrong: int, checked: int) -> dict[int, float]:
    """Give the chance of each number of errors in a sample, but for those that all but never happen."""
    mean = checked * wrong / (entities or 1)
    reach = 8 * math.sqrt(mean) + 8
    low, high = max(0, checked - entities + wrong, int(mean - reach)), min(wrong, checked, int(mean + reach))
    samples = _log_choose(entities, checked)
    return {
        found: math.exp(_log_choose(wrong, found) + _log_choose(entities - wrong, checked - found) - samples)
        for found in range(low, high + 1)
    }


def _at_most(allowed: int, chances: dict[int, float]) -> float:
    return min(sum(chance for found, chance in chances.items() if found <= allowed), 1)


def _errors_there(entities: int, error_rate: float) -> dict[int, float]:
    """Give the whole numbers of errors beside a rate, weighted to average it: 2% of 10 entities is not simply none."""
    whole, part = divmod(round(entities * error_rate, 6), 1)
    return {int(whole): 1 - part, int(whole) + 1: part} if part else {int(whole): 1}


def pass_chance(*, entities: int, checked: int, error_rate: float, limit: float) -> float:
    """Compute the chance that a batch passes: that its errors, scattered at random, show no more than `limit`."""
    return sum(
        weight * _at_most(_allowed(limit, checked), _errors_found(entities, wrong, checked))
        for wrong, weight in _errors_there(entities, error_rate).items()
    )


def is_close(errors: int, checked: int, limit: float) -> bool:
    """Say whether a first sample's result calls for a second."""
    return _allowed(CLOSE[0] * limit, checked) < errors <= _allowed(CLOSE[1] * limit, checked)


def double_sampling_odds(
    *, entities: int, checked: int, in_all: int, error_rate: float, limit: float
) -> tuple[float, float]:
    """Compute the chance of passing where a close result grows the sample to `in_all`, and the chance that it grows."""
    passes = grows = 0.0
    for wrong, weight in _errors_there(entities, error_rate).items():
        for found, chance in _errors_found(entities, wrong, checked).items():
            if not is_close(found, checked, limit):
                passes += weight * chance * (found <= _allowed(limit, checked))
            elif chance > 1e-9:
                rest = _errors_found(entities - checked, wrong - found, in_all - checked)
                passes += weight * chance * _at_most(_allowed(limit, in_all) - found, rest)
                grows += weight * chance
    return min(passes, 1), min(grows, 1)
