"""Pseudo-labels: the pool as one teacher, or an ensemble of them, would label it."""

import statistics
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace

from extraction.models.inference.decision import Decision, confidence_of
from extraction.models.inference.prediction import Prediction
from extraction.models.inference.scoring import f1_of
from extraction.models.inference.thresholds import outcomes, sweep
from extraction.models.recipe import Recipe
from extraction.spans import Example, Span

WEAK = 0.03  # how far under the median dev F1 a teacher is dropped
FILTER_PRECISION = 0.95
FILTER_ENTITIES = 2


@dataclass(frozen=True)
class TeacherOutput:
    """What one teacher said. The teacher itself need not be kept."""

    pool: Sequence[Prediction]
    dev: Sequence[Prediction]
    nests: bool = False


def averaged(predictions: Sequence[Prediction], *, nests: bool = False) -> Prediction:
    """Average predictions by span probability; a span that a model does not list counts as 0 there.

    The categories are the first one's.
    """
    if len(predictions) == 1:
        return predictions[0]
    total: Counter[Span] = Counter()
    for prediction in predictions:
        total.update({span: confidence_of(span) for span in prediction.candidates})
    candidates = sorted(replace(span, confidence=sum_ / len(predictions)) for span, sum_ in total.items())
    return Prediction(
        Decision(nests=nests).entities(candidates), candidates, categories=predictions[0].categories
    )


def ensemble(teacher_outputs: Sequence[TeacherOutput], dev: Sequence[Example]) -> TeacherOutput:
    """Average the teachers' outputs, without those that are weak on dev."""
    if len(teacher_outputs) == 1:
        return teacher_outputs[0]
    scores = [f1_of(dev, output.dev) for output in teacher_outputs]
    kept = [
        output
        for output, f1 in zip(teacher_outputs, scores, strict=True)
        if f1 >= statistics.median(scores) - WEAK
    ]
    nests = any(output.nests for output in kept)
    return TeacherOutput(
        [averaged(each, nests=nests) for each in zip(*(output.pool for output in kept), strict=True)],
        [averaged(each, nests=nests) for each in zip(*(output.dev for output in kept), strict=True)],
        nests,
    )


def pseudo_labelled(
    pool: Sequence[Example], output: TeacherOutput, dev: Sequence[Example], recipe: Recipe
) -> list[Example]:
    """Label the pool as the teachers did, keeping only confident texts if the recipe filters."""
    labelled = [
        Example(e.text, found.entities, meta=e.meta, categories=found.categories)
        for e, found in zip(pool, output.pool, strict=True)
    ]
    if recipe.pseudo != "filtered":
        return labelled
    bar = recipe.pseudo_confidence
    if bar is None:
        bar = sweep(
            outcomes((found.entities for found in output.dev), dev), 0, precision=FILTER_PRECISION
        ).value
    return [
        e
        for e in labelled
        if len(e.entities) >= FILTER_ENTITIES and min(map(confidence_of, e.entities)) >= bar
    ]
