"""How often a machine batch passes although its true error rate is just over the bar. It must be 5% at most."""

import argparse
import json
from collections.abc import Sequence

import numpy as np

from extraction.quality.proof import is_settled, upper_bound

# How errors come together: the share of a bad document's marks that is wrong, and how much likelier long ones are bad.
PATTERNS = {
    "scattered": (0, 0),
    "half of a document": (0.5, 0),
    "whole documents": (1, 0),
    "whole documents, the long ones more often": (1, 1),
}
# The bar, the looks, and the marks in a document.
CHECKS = (
    (0.05, (400,), 3.5),
    (0.05, (160, 250, 400, 650), 3.5),
    (0.05, (200, 400, 800, 1500), 1),
    (0.10, (45, 100, 200, 400), 20),
)


def false_passes(
    pattern: str, *, bar: float, looks: Sequence[int], marks: float, batches: int, seed: int = 0
) -> float:
    """Simulate batches of 3,000 documents with so many marks on average, each batch just over the bar.

    Each is checked as a machine batch is: the sample grows to each of `looks` in turn, until one settles it.
    """
    rng, (share, by_length), passed = np.random.default_rng(seed), PATTERNS[pattern], 0
    for _batch in range(batches):
        judged = rng.negative_binomial(2, 2 / (2 + marks), 3000)
        wanted = int(bar * judged.sum()) + 1
        if share:
            order = np.argsort(rng.exponential(size=len(judged)) / np.maximum(judged, 1) ** by_length)
            errors = np.ceil(judged * share).astype(int)
            errors[order[np.searchsorted(errors[order].cumsum(), wanted) + 1 :]] = 0
        else:
            errors = rng.multivariate_hypergeometric(judged, wanted)
        drawn = rng.choice(len(judged), looks[-1], replace=False)
        sample = list(zip(errors[drawn].tolist(), judged[drawn].tolist(), strict=True))
        size = next((size for size in looks[:-1] if is_settled([sample[:size]], bar, len(looks))), looks[-1])
        bound = upper_bound(sample[:size], len(looks))
        passed += bound is not None and bound < bar
    return passed / batches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=1000)
    args = parser.parse_args()
    for pattern in PATTERNS:
        for bar, looks, marks in CHECKS:
            share = false_passes(pattern, bar=bar, looks=looks, marks=marks, batches=args.batches)
            figures = {"errors": pattern, "bar": bar, "looks": looks, "marks": marks, "passed": share}
            print(json.dumps(figures), flush=True)


if __name__ == "__main__":
    main()
