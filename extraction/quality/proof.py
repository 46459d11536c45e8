"""What a random sample of documents proves about a batch's error rate, and how likely a sample is to prove it."""

import math
from collections import Counter
from collections.abc import Sequence

CONFIDENCE = 0.95
_DRAWS = 4000
_Z = 1.75  # the bound's distance from the mean, in standard deviations: over 1.645, as its law is skewed


def upper_bound(documents: Sequence[tuple[int, int]]) -> float | None:
    """Compute the one-sided 95% upper bound of an error rate, from each sampled document's errors and marks.

    It is a Bayesian bootstrap over the documents and one more that is wholly wrong, as in Gaffke's bound. So errors
    that come together widen it, even if the sample happens to show none. With one mark a document it is Clopper and
    Pearson's. None if nothing was judged.
    """
    import numpy as np

    if not (marks := sum(count for _errors, count in documents)):
        return None
    # The size of the document that a mark is likely to be in.
    worst = sum(count * count for _errors, count in documents) / marks
    kinds = sorted(Counter([*documents, (worst, worst)]).items())  # equal documents are drawn together
    weights = np.random.default_rng(0).gamma([count for _kind, count in kinds], size=(_DRAWS, len(kinds)))
    errors, judged = (weights @ np.array([kind for kind, _count in kinds], float)).T
    return float(np.quantile(errors / judged, CONFIDENCE))


def chance_of_proof(
    *, marks: float, rate: float, doubt: float, bar: float, worst: float, bunch: float
) -> float:
    """Estimate the chance that a sample with so many marks has its upper bound under the bar.

    `doubt` is the relative standard error of `rate`, `worst` the size of a mark's usual document, and `bunch` how
    many errors usually come together.
    """
    # The most errors e that pass solve e + worst + Z * sqrt(bunch * e + worst²) = bar * (marks + worst).
    room = bar * (marks + worst) - worst
    if room <= _Z * worst:
        return 0
    half = room + _Z**2 * bunch / 2
    allowed = half - math.sqrt(half**2 - room**2 + (_Z * worst) ** 2)
    expected = rate * marks
    spread = math.sqrt(bunch * expected + (doubt * expected) ** 2) or 1e-9
    return 0.5 * math.erfc((expected - math.floor(allowed) - 0.5) / spread / math.sqrt(2))
