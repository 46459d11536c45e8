"""One temperature, fitted on dev, that makes a span's confidence mean its chance of being right."""

from collections.abc import Sequence

from extraction.models.tagger import Reading, Tagger
from extraction.spans import Example, Prediction

MIN_ENTITIES = 50  # with fewer in dev, the fit would be noise
TEMPERATURES = [round(0.8 + 0.1 * step, 1) for step in range(23)]


def _brier(predictions: Sequence[Prediction], dev: Sequence[Example]) -> float:
    total = 0.0
    for prediction, example in zip(predictions, dev, strict=True):
        truth = set(example.entities)
        known = [span for span in prediction.candidates if span.label not in example.unknown_labels]
        total += sum(((span.confidence or 0) - (span in truth)) ** 2 for span in known)
        total += len(truth.difference(known))
    return total


def calibrate(tagger: Tagger, readings: Sequence[Reading], dev: Sequence[Example]) -> None:
    if sum(len(example.entities) for example in dev) >= MIN_ENTITIES:
        tagger.card.temperature = min(
            TEMPERATURES, key=lambda heat: _brier(tagger.decode(readings, heat), dev)
        )
        tagger.card.calibrated = True
