"""How unsure a model is of a text."""

from collections.abc import Iterable

from extraction.spans import Span


def doubt(candidates: Iterable[Span], band: tuple[float, float]) -> float:
    """The sum of p(1-p) over candidate spans, or 0 if none of them lies in the band."""
    confidences = [span.confidence for span in candidates if span.confidence is not None]
    if not any(band[0] <= p <= band[1] for p in confidences):
        return 0.0
    return sum(p * (1 - p) for p in confidences)
