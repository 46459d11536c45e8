"""TrAdaBoost: a related project's sentences count for less each round that a model of both gets them wrong."""

import math
from collections.abc import Sequence
from dataclasses import replace

from extraction.errors import Refused, gettext_noop
from extraction.models.inference.prediction import Prediction
from extraction.models.presets import RECIPES
from extraction.models.quick import fit_quickly
from extraction.models.recipe import Recipe
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report
from extraction.models.training.pipeline import train
from extraction.quality.scores import Tally
from extraction.spans import Example

_ = gettext_noop
ROUNDS = 4
BORROWED = 1000  # at most
HEAVIEST = 4.0


def _error(example: Example, found: Prediction) -> float:
    f1 = Tally.of(example.knowable(found.entities), set(example.entities)).f1
    return 0.0 if f1 is None else 1 - f1


def _in_our_labels(theirs: Sequence[Example], labels: set[str]) -> list[Example]:
    """Labels are matched by name. Ours that they lack are unknown in their texts."""
    lacking = frozenset(labels - {span.label for example in theirs for span in example.entities})
    if lacking == labels:
        raise Refused(
            "nothing_to_borrow",
            _("TrAdaBoost needs a related project that shares a label's name with this one."),
        )
    return [
        Example(
            e.text, [s for s in e.entities if s.label in labels], unknown_labels=e.unknown_labels | lacking
        )
        for e in theirs[:BORROWED]
    ]


def reweighted(data: TrainingData, recipe: Recipe, report: Report) -> TrainingData:
    """Weigh our texts and theirs. The rounds use the quick learner. Ours and theirs start with equal total weight."""
    ours, theirs = data.examples, _in_our_labels(data.joint, set(data.labels()))
    weights = {e.text: min(len(ours) / len(theirs), 1) for e in theirs} | {e.text: 1.0 for e in ours}
    both, shrink = (
        replace(data, examples=[*ours, *theirs], joint=()),
        1 / (1 + math.sqrt(2 * math.log(len(theirs)) / ROUNDS)),
    )
    for _round in range(ROUNDS):
        quick = replace(RECIPES["quick"], encoder=recipe.encoder, seed=recipe.seed, epochs=2, min_steps=40)
        model = fit_quickly(replace(both, dev=(), weights=weights), quick, report)
        errors = {
            e.text: _error(e, found)
            for e, found in zip(both.examples, model.predict(both.examples), strict=True)
        }
        on_ours = sum(weights[e.text] * errors[e.text] for e in ours) / sum(weights[e.text] for e in ours)
        grow = (1 - on_ours) / on_ours if 0 < on_ours < 0.5 else 1
        weights = {e.text: weights[e.text] * shrink ** errors[e.text] for e in theirs} | {
            e.text: min(weights[e.text] * grow ** errors[e.text], HEAVIEST) for e in ours
        }
    return replace(both, weights=weights)


def fit(data: TrainingData, recipe: Recipe, report: Report) -> Tagger:
    """Train on both projects' texts, as weighed."""
    tagger = train(reweighted(data, recipe, report), recipe, report)
    tagger.card.counts["joint_documents"] = len(data.joint)
    return tagger
