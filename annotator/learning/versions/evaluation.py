"""Scoring a version on today's dev set."""

from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_lazy as _

from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.jobs.runner import JobRun
from annotator.learning.models import Evaluation, ModelVersion
from annotator.learning.outputs import MetaScore
from annotator.learning.selectors import accepted
from annotator.learning.versions.predictor import Predictor
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.drift import Traffic
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Prediction, scores_of
from extraction.models.inference.thresholds import calibration_error, outcomes, reliability
from extraction.quality.scores import pair_overlapping
from extraction.spans import Example, Span

MAX_VALUES = 20  # a metadata field with more is an id, not a group
MAX_ERRORS = 2000
PROFILE_DOCUMENTS = 5000
CHUNK_CHARACTERS = 10_000  # a few seconds' work, between looks at the job row
AROUND = 40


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


def _errors(example: Example, found: Prediction) -> Iterator[tuple[str, Span | None, Span | None]]:
    """Each with its kind, the right span and the predicted one."""
    predicted = example.knowable(found.entities)
    missed, spurious = set(example.entities) - predicted, predicted - set(example.entities)
    for right, wrong in pair_overlapping(missed, spurious):
        missed.remove(right)
        spurious.remove(wrong)
        yield "label" if (right.start, right.end) == (wrong.start, wrong.end) else "boundary", right, wrong
    yield from (("missed", span, None) for span in sorted(missed))
    yield from (("spurious", None, span) for span in sorted(spurious))


def evaluate(
    version: ModelVersion, dev_by_id: Mapping[int, Example], found: Sequence[Prediction]
) -> Evaluation:
    """Score a version's predictions on dev. The result is not yet saved."""
    project, dev = version.project, list(dev_by_id.values())
    labels, matcher = label_set(project), matcher_for(project)
    candidates = [each.candidates for each in found]
    every = outcomes(candidates, dev)
    by_rules = scores_of(dev, [Prediction(matcher.find(example.text), []) for example in dev])
    report = scores_of(dev, found) | {
        "rules": {"strict": by_rules["strict"], "labels": by_rules["labels"]},
        "meta": _by_meta(dev, found),
        "reliability": reliability(every),
        "calibration_error": calibration_error(every),
    }

    def stored(span: Span | None) -> list[Any] | None:
        return [span.start, span.end, labels.id_of(span.label)] if span else None

    errors = [
        {"document": pk, "kind": kind, "right": stored(right), "predicted": stored(wrong)}
        for (pk, example), each in zip(dev_by_id.items(), found, strict=True)
        for kind, right, wrong in _errors(example, each)
    ]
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
    return Evaluation(
        version=version, report=report, errors=errors[:MAX_ERRORS], outcomes=by_label, profile=profile
    )


def traffic_of(project: Project, texts: Sequence[str], found: Sequence[Prediction]) -> Traffic:
    """Count predictions for the monitors.

    By label id, and from the candidates, so that neither a rename nor a new threshold looks like drift.
    """
    labels = label_set(project)
    likely = ([s for s in each.candidates if (s.confidence or 0) >= Decision.threshold] for each in found)
    return Traffic.of(
        texts, ([replace(s, label=str(labels.id_of(s.label))) for s in spans] for spans in likely)
    )


def dev_errors(version: ModelVersion, kind: str = "", limit: int = 200) -> list[dict[str, Any]]:
    """List a version's errors. With a little text around each, for the documents that are still in dev."""
    project, names = version.project, label_set(version.project).names
    errors = [error for error in version.evaluation.errors if kind in ("", error["kind"])][:limit]
    texts = dict(
        dev_set(project).filter(pk__in=[error["document"] for error in errors]).values_list("pk", "text")
    )
    shown = []
    for error in (error for error in errors if error["document"] in texts):
        spans = [span for span in (error["right"], error["predicted"]) if span]
        start, end = max(min(span[0] for span in spans) - AROUND, 0), max(span[1] for span in spans) + AROUND
        sides = {
            side: Example(
                texts[error["document"]][start:end],
                [Span(span[0] - start, span[1] - start, names.get(span[2], "?"))]
                if (span := error[side])
                else [],
            )
            for side in ("right", "predicted")
        }
        shown.append({"kind": error["kind"], "document": error["document"]} | sides)
    return shown


ERROR_KINDS = {
    "boundary": _("Wrong edge"),
    "label": _("Wrong label"),
    "missed": _("Missed"),
    "spurious": _("Spurious"),
}
