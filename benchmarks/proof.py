"""How often a machine batch passes although its true error rate is just over the bar. It must be 5% at most."""

import argparse
import json

import numpy as np

from extraction.quality.proof import upper_bound

# How errors come together: the share of a bad document's marks that is wrong, and how much likelier long ones are bad.
PATTERNS = {
    "scattered": (0, 0),
    "half of a document": (0.5, 0),
    "whole documents": (1, 0),
    "whole documents, the long ones more often": (1, 1),
}


def false_passes(
    pattern: str, *, bar: float, sample: int, marks: float, batches: int, seed: int = 0
) -> float:
    """Simulate batches of 3,000 documents with so many marks on average, each batch just over the bar."""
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
        drawn = rng.choice(len(judged), sample, replace=False)
        bound = upper_bound(list(zip(errors[drawn].tolist(), judged[drawn].tolist(), strict=True)))
        passed += bound is not None and bound < bar
    return passed / batches


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--batches", type=int, default=1000)
    args = parser.parse_args()
    for pattern in PATTERNS:
        for bar, sample, marks in ((0.05, 100, 3.5), (0.05, 400, 3.5), (0.05, 400, 1), (0.10, 60, 20)):
            share = false_passes(pattern, bar=bar, sample=sample, marks=marks, batches=args.batches)
            print(
                json.dumps({"errors": pattern, "bar": bar, "sample": sample, "marks": marks, "passed": share})
            )


if __name__ == "__main__":
    main()
