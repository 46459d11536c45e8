"""A version's errors on dev: stored as offsets and label ids, and shown with their text."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from django.utils.translation import gettext_lazy as _

from annotator.corpus.splits.training_data import dev_set
from annotator.learning.models import ModelVersion
from annotator.projects.labels import LabelSet, label_set
from extraction.models.inference.prediction import Prediction
from extraction.quality.scores import pair_overlapping
from extraction.spans import Category, Example, Span

MAX_ERRORS = 2000
AROUND = 40  # characters


def _errors(example: Example, found: Prediction) -> Iterator[tuple[str, Span | None, Span | None]]:
    """Each with its kind, the right span and the predicted one."""
    predicted = example.knowable(found.entities)
    missed, spurious = set(example.entities) - predicted, predicted - set(example.entities)
    described = {span: span for span in predicted}
    for right in example.entities:
        if right in described and described[right].attributes != right.attributes:
            yield "attribute", right, described[right]
    for right, wrong in pair_overlapping(missed, spurious):
        missed.remove(right)
        spurious.remove(wrong)
        yield "label" if (right.start, right.end) == (wrong.start, wrong.end) else "boundary", right, wrong
    yield from (("missed", span, None) for span in sorted(missed))
    yield from (("spurious", None, span) for span in sorted(spurious))


def _category_errors(
    labels: LabelSet, dev: Mapping[int, Example], found: Sequence[Prediction]
) -> list[dict[str, Any]]:
    errors = []
    for (pk, example), each in zip(dev.items(), found, strict=True):
        right, predicted = (
            sorted(labels.id_of(c.label, "category") for c in side if c.label not in example.unknown_labels)
            for side in (example.categories, each.categories)
        )
        if right != predicted:
            errors.append({"document": pk, "kind": "category", "right": right, "predicted": predicted})
    return errors


def errors_of(
    labels: LabelSet, dev: Mapping[int, Example], found: Sequence[Prediction]
) -> list[dict[str, Any]]:
    """List the errors of predictions on dev documents, which are given by id."""

    def stored(span: Span | None) -> list[Any] | None:
        return [span.start, span.end, labels.id_of(span.label), span.attributes] if span else None

    errors = [
        {"document": pk, "kind": kind, "right": stored(right), "predicted": stored(wrong)}
        for (pk, example), each in zip(dev.items(), found, strict=True)
        for kind, right, wrong in _errors(example, each)
    ]
    errors += _category_errors(labels, dev, found)
    return errors[:MAX_ERRORS]


def _sides(error: Mapping[str, Any], text: str, names: Mapping[int, str]) -> dict[str, Example]:
    sides = {side: error[side] for side in ("right", "predicted")}
    if error["kind"] == "category":
        return {
            side: Example(text[: 3 * AROUND], categories=[Category(names.get(pk, "?")) for pk in ids])
            for side, ids in sides.items()
        }
    spans = [span for span in sides.values() if span]
    left, right = max(min(span[0] for span in spans) - AROUND, 0), max(span[1] for span in spans) + AROUND

    def placed(start: int, end: int, label: int, attributes: Mapping[str, str] = {}) -> Span:
        return Span(start - left, end - left, names.get(label, "?"), attributes=attributes)

    return {side: Example(text[left:right], [placed(*span)] if span else []) for side, span in sides.items()}


def dev_errors(version: ModelVersion, kind: str = "", limit: int = 200) -> list[dict[str, Any]]:
    """List a version's errors. With a little text around each, for the documents that are still in dev."""
    project, names = version.project, label_set(version.project).names
    errors = [error for error in version.evaluation.errors if kind in ("", error["kind"])][:limit]
    texts = dict(
        dev_set(project).filter(pk__in=[error["document"] for error in errors]).values_list("pk", "text")
    )
    return [
        {"kind": error["kind"], "document": error["document"]}
        | _sides(error, texts[error["document"]], names)
        for error in errors
        if error["document"] in texts
    ]


ERROR_KINDS = {
    "boundary": _("Wrong edge"),
    "label": _("Wrong label"),
    "missed": _("Missed"),
    "spurious": _("False positive"),
    "attribute": _("Wrong attribute"),
    "category": _("Wrong category"),
}
