"""What more labelling may bring."""

import math
from collections.abc import Sequence
from statistics import linear_regression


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
