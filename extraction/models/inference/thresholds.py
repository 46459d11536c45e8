"""Whether confidence means what it says, and thresholds that follow from it. No torch here."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from extraction.models.inference.decision import confidence_of
from extraction.quality.scores import Tally
from extraction.spans import Example, Span

SpanOutcome = tuple[float, bool]  # a span's confidence, and whether it was right

LOWEST = 0.1
STEPS = [step / 100 for step in range(5, 100)]
BETA = {"balanced": 1.0, "recall": 2.0, "precision": 0.5}
FEW_ENTITIES = 30


def outcomes(
    candidates: Iterable[Sequence[Span]], examples: Iterable[Example], label: str | None = None
) -> list[SpanOutcome]:
    """List each candidate's confidence, and whether it was right."""
    return [
        (confidence_of(span), span in example.entities)
        for spans, example in zip(candidates, examples, strict=True)
        for span in sorted(example.knowable(spans), key=lambda span: (span.start, span.end, span.label))
        if label in (None, span.label)
    ]


def reliability(found: Sequence[SpanOutcome]) -> list[dict[str, float]]:
    """Give, for each tenth of confidence from 0.1 up: its spans, their mean confidence, and the share that was right."""
    tenths: dict[int, list[SpanOutcome]] = {}
    for outcome in found:
        if outcome[0] >= LOWEST:
            tenths.setdefault(min(int(outcome[0] * 10), 9), []).append(outcome)
    return [
        {
            "spans": len(part),
            "confidence": sum(p for p, _ in part) / len(part),
            "right": sum(r for _, r in part) / len(part),
        }
        for _tenth, part in sorted(tenths.items())
    ]


def calibration_error(found: Sequence[SpanOutcome]) -> float | None:
    """Compute the expected calibration error."""
    bins = reliability(found)
    total = sum(each["spans"] for each in bins)
    return (
        sum(each["spans"] * abs(each["confidence"] - each["right"]) for each in bins) / total
        if total
        else None
    )


@dataclass(frozen=True)
class Threshold:
    value: float
    tally: Tally  # on dev
    promised: bool  # whether dev is large enough to stand behind it


def _lowest_likely(right: int, count: int) -> float:
    """The lower end of a one-sided 95% Wilson interval."""
    z2, share = 1.645**2, right / count
    return (share + z2 / (2 * count) - math.sqrt(z2 * (share * (1 - share) + z2 / (4 * count)) / count)) / (
        1 + z2 / count
    )


def sweep(
    found: Sequence[SpanOutcome], expected: int, *, aim: str = "balanced", precision: float | None = None
) -> Threshold:
    """Find the threshold with the best F-score for this aim, or the lowest that holds a precision."""
    tallies = {
        step: Tally(
            sum(right for p, right in found if p >= step), sum(p >= step for p, _right in found), expected
        )
        for step in STEPS
    }
    if precision is not None:
        # Calibrated confidence is evidence too: a few lucky spans on dev must not pull the bar down.
        def holds(step: float) -> bool:
            above = [p for p, _right in found if p >= step]
            return bool(above) and min(tallies[step].precision or 0, sum(above) / len(above)) >= precision

        value = next(filter(holds, STEPS), max(precision, STEPS[-1]))
        tally = tallies.get(value, Tally(0, 0, expected))
        return Threshold(
            value, tally, bool(tally.found) and _lowest_likely(tally.matched, tally.found) >= precision
        )
    weight = BETA[aim] ** 2
    in_theory = 0.7 / (1 + weight)  # the best F-score, over 1 + β²

    def worth(step: float) -> tuple[float, float]:
        tally = tallies[step]
        return (1 + weight) * tally.matched / max(weight * expected + tally.found, 1), -abs(step - in_theory)

    enough = expected >= FEW_ENTITIES
    value = max(STEPS, key=worth) if enough else round(in_theory, 2)
    return Threshold(value, tallies[value], enough)
