"""Scoring a version on today's dev set."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace

from annotator.corpus.splits.model_input import dev_examples
from annotator.corpus.splits.training_data import learnable
from annotator.jobs.runner import JobRun
from annotator.learning.models import Evaluation, ModelVersion
from annotator.learning.outputs import MetaScore
from annotator.learning.selectors import accepted
from annotator.learning.training.trainer_files import choice_attributes
from annotator.learning.versions.dev_errors import errors_of
from annotator.learning.versions.predictor import Predictor
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.drift import Traffic
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Prediction
from extraction.models.inference.scoring import scores_of
from extraction.models.inference.thresholds import calibration_error, outcomes, reliability
from extraction.models.training.schema import StatedAttributes, with_choices
from extraction.quality.scores import Scores
from extraction.spans import Example

MAX_VALUES = 20  # a metadata field with more is an id, not a group
PROFILE_DOCUMENTS = 5000
CHUNK_CHARACTERS = 10_000  # a few seconds' work, between looks at the job row


def comparable_dev(project: Project) -> dict[int, Example]:
    """Give dev documents by id, with only the attributes that a model learns, and those with their defaults."""
    stated = choice_attributes(project)
    return {pk: with_choices(example, stated) for pk, example in dev_examples(project).items()}


def predict_all(
    run: JobRun, predictor: Predictor, texts: Sequence[Example], stage: str = "evaluating"
) -> list[Prediction]:
    """Predict in chunks, reporting progress between them."""
    found: list[Prediction] = []
    for chunk in chunks(texts, CHUNK_CHARACTERS, lambda example: len(example.text)):
        run.progress(stage, len(found) / len(texts))
        found += predictor(chunk)
    return found


def _by_meta(dev: Sequence[Example], found: Sequence[Prediction]) -> list[MetaScore]:
    groups: defaultdict[str, defaultdict[str, list[int]]] = defaultdict(lambda: defaultdict(list))
    for index, example in enumerate(dev):
        for name, value in example.meta.items():
            groups[name][str(value)[:100]].append(index)
    return [
        {
            "field": name,
            "value": value,
            "documents": len(members),
            **scores_of([dev[n] for n in members], [found[n] for n in members])["strict"],
        }
        for name, values in sorted(groups.items())
        if 1 < len(values) <= MAX_VALUES
        for value, members in sorted(values.items())
    ]


def _with_defaults(stated: StatedAttributes, found: Prediction) -> Prediction:
    return replace(found, entities=list(with_choices(Example("", found.entities), stated).entities))


def scores_today(project: Project, dev: Sequence[Example], found: Sequence[Prediction]) -> Scores:
    """Score predictions on `comparable_dev`. An attribute that a model leaves unsaid counts as its default."""
    stated = choice_attributes(project)
    return scores_of(dev, [_with_defaults(stated, each) for each in found])


def evaluate(
    version: ModelVersion, dev_by_id: Mapping[int, Example], found: Sequence[Prediction]
) -> Evaluation:
    """Score a version's predictions on dev. The result is not yet saved."""
    project, dev = version.project, list(dev_by_id.values())
    labels, matcher = label_set(project), matcher_for(project)
    candidates = [each.candidates for each in found]
    stated = choice_attributes(project)
    every = outcomes(candidates, dev) + [
        (category.confidence or 0, category in example.categories)
        for example, each in zip(dev, found, strict=True)
        for category in each.category_candidates
        if category.label not in example.unknown_labels
    ]
    by_rules = scores_of(dev, [Prediction(matcher.find(example.text), []) for example in dev])
    report = scores_today(project, dev, found) | {
        "rules": {"strict": by_rules["strict"], "labels": by_rules["labels"]},
        "meta": _by_meta(dev, found),
        "reliability": reliability(every),
        "calibration_error": calibration_error(every),
    }

    errors = errors_of(labels, dev_by_id, [_with_defaults(stated, each) for each in found])
    by_label = {
        label.pk: {
            "found": outcomes(candidates, dev, label.name),
            "expected": sum(span.label == label.name for example in dev for span in example.entities),
        }
        for label in labels.entities
    }
    learned = list(
        accepted(learnable(project)).order_by("?").values_list("text", flat=True)[:PROFILE_DOCUMENTS]
    )
    profile = {
        "training": Traffic.of(learned, []).to_json(),
        "dev": traffic_of(project, [example.text for example in dev], found).to_json(),
    }
    return Evaluation(version=version, report=report, errors=errors, outcomes=by_label, profile=profile)


def traffic_of(project: Project, texts: Sequence[str], found: Sequence[Prediction]) -> Traffic:
    """Count predictions for the monitors.

    By label id, and from the candidates, so that neither a rename nor a new threshold looks like drift.
    """
    labels = label_set(project)
    likely = ([s for s in each.candidates if (s.confidence or 0) >= Decision.threshold] for each in found)
    return Traffic.of(
        texts, ([replace(s, label=str(labels.id_of(s.label))) for s in spans] for spans in likely)
    )
