"""Scoring predictions against their examples."""

from collections.abc import Sequence

from extraction.models.inference.prediction import Prediction
from extraction.quality.scores import Scores, main_tally, score
from extraction.spans import Example


def scores_of(examples: Sequence[Example], predictions: Sequence[Prediction]) -> Scores:
    """Score predictions against their examples."""
    pairs = zip(examples, predictions, strict=True)
    return score(examples, [Example(example.text).with_answer(found.answer) for example, found in pairs])


def f1_of(examples: Sequence[Example], predictions: Sequence[Prediction]) -> float:
    """Give their strict F1 over entities and categories, or 0."""
    return main_tally(scores_of(examples, predictions)).f1 or 0
