"""The few functions of scores that NumPy lacks."""

from collections.abc import Mapping

import numpy as np
from numpy.typing import ArrayLike, NDArray

Floats = NDArray[np.floating]
Ints = NDArray[np.integer]
Weights = Mapping[str, Floats]  # the few that decoding needs, by their names in the head's file


def sigmoid(logits: Floats) -> Floats:
    """Turn log-odds into probabilities."""
    probabilities: Floats = np.exp(-np.logaddexp(0, -logits))
    return probabilities


def platt(probabilities: ArrayLike, scale: float, shift: float) -> Floats:
    """Scale and shift probabilities' log-odds."""
    clipped = np.clip(probabilities, 1e-6, 1 - 1e-6)
    return sigmoid(scale * np.log(clipped / (1 - clipped)) + shift)


def softmax(logits: Floats, axis: int = -1) -> Floats:
    """Turn logits into probabilities that sum to 1 along an axis."""
    raised = np.exp(logits - logits.max(axis, keepdims=True))
    probabilities: Floats = raised / raised.sum(axis, keepdims=True)
    return probabilities


def gelu(values: Floats) -> Floats:
    """Compute the exact GELU, with Abramowitz and Stegun's erf (7.1.26), which is within 2e-7."""
    size = np.abs(values)
    t = 1 / (1 + 0.3275911 * size / 2**0.5)
    series = t * (0.254829592 + t * (-0.284496736 + t * (1.421413741 + t * (-1.453152027 + t * 1.061405429))))
    result: Floats = (values + size * (1 - series * np.exp(-values * values / 2))) / 2
    return result
