"""The points of a training curve, and stopping a run that has given up."""

from collections.abc import Iterable, Sequence

from extraction.errors import Refused, gettext_noop
from extraction.models.inference.scoring import f1_of
from extraction.models.tagger import Tagger
from extraction.models.training.events import CurvePoint
from extraction.spans import Example, Span, flatten

_ = gettext_noop
SAMPLE_CHARACTERS = 3000
DEV_CHARACTERS = 4000  # for a point of the curve: ten passes over a full dev set cost half a small run
JUDGED_FROM = 0.5  # of training; before that, all O is normal
ALL_OUTSIDE = 0.98
TOO_FAR = 0.05


def _outside(examples: Sequence[Example], entities: Iterable[Sequence[Span]]) -> float:
    inside = sum(len(span) for spans in entities for span in flatten(spans))
    return 1 - inside / sum(len(example.text) for example in examples)


def _sample(examples: Sequence[Example], characters: int) -> Sequence[Example]:
    return examples[:: max(sum(len(example.text) for example in examples) // characters, 1)]


class CollapseMonitor:
    def __init__(
        self, tagger: Tagger, examples: Sequence[Example], dev: Sequence[Example], *, whole_dev: bool = False
    ) -> None:
        """`whole_dev` is for a run that stops by its dev F1. Otherwise that is only drawn, and a sample will do."""
        self._tagger, self._dev = tagger, dev if whole_dev else _sample(dev, DEV_CHARACTERS)
        # Collapse is judged on texts that it trains on, which even a model with little data should fit.
        self._sample = _sample([example for example in examples if example.labelled], SAMPLE_CHARACTERS)
        self._judged, self._outside = False, 1.0  # at the last point

    def __call__(self, progress: float) -> CurvePoint:
        f1 = f1_of(self._dev, self._tagger.predict(self._dev)) if self._dev else None
        if not self._sample:
            return {"f1": f1, "outside": None}
        outside = _outside(self._sample, (found.entities for found in self._tagger.predict(self._sample)))
        expected = _outside(self._sample, (example.entities for example in self._sample))
        nearly_all = outside > ALL_OUTSIDE > expected and 1 - outside < (1 - expected) / 2
        # A model that is only weak may finish while it still improves; its score on dev will judge it.
        stuck = outside - expected > TOO_FAR and outside >= self._outside and progress < 1
        collapsed = progress >= JUDGED_FROM and (nearly_all or stuck)
        if collapsed and self._judged:  # twice running, so that a slow start is not mistaken for it
            message = _(
                "Training was stopped: the model tags %(outside)s of characters O, and the data has %(expected)s. "
                "Look for texts whose entities were left unlabelled, labels that contradict each other, "
                "an encoder for another language, or a learning rate that is too high."
            )
            raise Refused("collapsed", message, outside=f"{outside:.0%}", expected=f"{expected:.0%}")
        self._judged, self._outside = collapsed, outside
        return {"f1": f1, "outside": outside}
