"""What a random sample of documents proves about a batch's error rate, when a check may stop, and how likely it passes."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import NormalDist

RISK = 0.05  # of a false pass, over all the looks of one check
_DRAWS = 4000
_FUTURES = 400

Sample = Sequence[tuple[int, int]]  # each checked document's errors and marks, for one kind of mark


def upper_bound(documents: Sample, looks: int = 1) -> float | None:
    """Compute the one-sided 95% upper bound of an error rate. None if nothing was judged.

    It is a Bayesian bootstrap over the documents and one more that is wholly wrong, as in Gaffke's bound. So errors
    that come together widen it, even if the sample happens to show none. With one mark a document it is Clopper and
    Pearson's. A check that may stop at several `looks` shares the 5% equally among them.
    """
    import numpy as np

    if not (marks := sum(count for _errors, count in documents)):
        return None
    # The size of the document that a mark is likely to be in.
    worst = sum(count * count for _errors, count in documents) / marks
    kinds = sorted(Counter([*documents, (worst, worst)]).items())  # equal documents are drawn together
    weights = np.random.default_rng(0).gamma([count for _kind, count in kinds], size=(_DRAWS, len(kinds)))
    errors, judged = (weights @ np.array([kind for kind, _count in kinds], float)).T
    return float(np.quantile(errors / judged, 1 - RISK / looks))


def is_settled(samples: Sequence[Sample], bar: float, looks: int) -> bool:
    """Say whether a check ends at this look: every kind of mark is proved, or one's own rate has reached the bar."""
    judged = [sample for sample in samples if any(marks for _errors, marks in sample)]
    rates = (
        sum(errors for errors, _marks in each) / sum(marks for _errors, marks in each) for each in judged
    )
    if any(rate >= bar for rate in rates):
        return True
    return bool(judged) and all((upper_bound(sample, looks) or 0) < bar for sample in judged)


@dataclass(frozen=True)
class Belief:
    """What is expected of one kind of mark in a batch."""

    marks: float  # in a document
    rate: float
    doubt: float  # the relative standard error of `rate`
    worst: float  # the size of a mark's usual document
    bunch: float  # how many errors usually come together


class Forecast:
    """Simulated checks of one batch, seen at each of some sample sizes. It only plans, and proves nothing."""

    def __init__(self, beliefs: Sequence[Belief], bar: float, sizes: Sequence[int]) -> None:
        import numpy as np

        rng, checked = np.random.default_rng(0), np.array(sizes)
        self._sizes = list(sizes)
        self._hopeless = np.zeros((_FUTURES, len(sizes)), bool)
        # By how many standard deviations the worst kind of mark stays under the bar, in each future at each size.
        self._margin = np.full((_FUTURES, len(sizes)), np.inf)
        for each in beliefs:
            true_rate = each.rate * rng.gamma(each.doubt**-2, each.doubt**2, (_FUTURES, 1))
            luck = (rng.normal(size=self._margin.shape) * np.sqrt(np.diff(checked, prepend=0))).cumsum(1)
            a_document = true_rate * each.marks
            errors = np.maximum(a_document * checked + np.sqrt(each.bunch * a_document) * luck, 0)
            self._hopeless |= errors >= bar * each.marks * checked
            # The bootstrap's errors are about gamma-distributed, so their cube root is about normal.
            mean, variance = errors + each.worst, each.bunch * errors + each.worst**2
            ninth, allowed = variance / mean**2 / 9, bar * (each.marks * checked + each.worst)
            self._margin = np.minimum(self._margin, (np.cbrt(allowed / mean) - 1 + ninth) / np.sqrt(ninth))

    def of(self, looks: Sequence[int]) -> tuple[float, int]:
        """Give the chance that a check with these looks passes, and how many documents it then takes on average."""
        import numpy as np

        needed = NormalDist().inv_cdf(1 - RISK / len(looks))
        going, passes, checked = np.ones(_FUTURES, bool), 0, 0
        for size in looks:
            at = self._sizes.index(size)
            proved = going & (self._margin[:, at] > needed)
            passes, checked = passes + int(proved.sum()), checked + size * int(proved.sum())
            going &= ~proved & ~self._hopeless[:, at]
        return passes / _FUTURES, round(checked / passes) if passes else looks[-1]
