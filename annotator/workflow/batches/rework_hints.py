"""Where to look in a returned batch: at what its checkers corrected elsewhere, and where the model disagrees."""

from collections.abc import Iterator
from typing import Any, NamedTuple

import ahocorasick
from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import pages
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import LabelSet, Rows, label_set
from annotator.workflow.models import Batch, Correction
from extraction.spans import Span
from extraction.text import inside_word

MOST = 50  # in one document

Hint = dict[str, Any]  # start, end, the id of the label that may be right (or none), and why


class _Ruling(NamedTuple):
    label: int | None  # that the checker left a wording with, if any
    was_missed: bool = False


def _rulings(batch: Batch) -> dict[str, _Ruling]:
    """Give the latest ruling on each wording that a checker corrected."""
    rulings: dict[str, _Ruling] = {}
    corrections = Correction.objects.filter(
        task__batch=batch, kind__in=["boundary", "label", "missed", "spurious"]
    )
    for each in (
        corrections.exclude(appeal=Correction.Appeal.UPHELD).select_related("task__document").order_by("id")
    ):
        text = each.task.document.text
        rulings |= {text[row["start"] : row["end"]]: _Ruling(None) for row in each.before if not each.after}
        rulings |= {
            text[row["start"] : row["end"]]: _Ruling(row["label"], not each.before) for row in each.after
        }
    return rulings


def _like_corrections(labels: LabelSet, finder: Any, text: str, marked: set[Span]) -> Iterator[Hint]:
    """Yield the places that have a corrected wording, and are not marked as the checker marked it."""
    edges = {(span.start, span.end) for span in marked}
    for last, (length, (label, was_missed)) in finder.iter(text) if len(finder) else ():
        start, end = last + 1 - length, last + 1
        if label is None:
            differs = (start, end) in edges
        elif was_missed and any(a <= start and end <= b and b - a > length for a, b in edges):
            differs = False  # 梗阻 was missed where it stood alone, which says nothing against 肠梗阻
        else:
            differs = label in labels.names and Span(start, end, labels.names[label]) not in marked
        if differs and not (inside_word(text, start) or inside_word(text, end)):
            yield {"start": start, "end": end, "label": label, "why": "corrected"}


def _model_differs(labels: LabelSet, suggested: Rows, marked: set[Span], sure: float) -> Iterator[Hint]:
    for row in suggested:
        name = labels.names.get(row["label"])
        if name and row.get("confidence", 0) > sure and Span(row["start"], row["end"], name) not in marked:
            yield {"start": row["start"], "end": row["end"], "label": row["label"], "why": "model"}


def hints_for(batch: Batch, documents: QuerySet[Document]) -> dict[int, list[Hint]]:
    """List, by document, the places that deserve a second look."""
    labels, finder, found = label_set(batch.project), ahocorasick.Automaton(), {}
    for wording, ruling in _rulings(batch).items():
        finder.add_word(wording, (len(wording), ruling))
    finder.make_automaton()
    for page in pages(documents.values_list("id", "text", "final__entities", "split")):
        # Dev must not inherit a model's mistakes.
        pool = [pk for pk, _text, _entities, split in page if split == Document.Split.POOL]
        stored = Suggestion.objects.filter(document__in=pool, source=Suggestion.Source.MODEL)
        suggested = dict(stored.values_list("document", "entities"))
        for pk, text, entities, _split in page:
            marked = set(labels.unpack(entities or [], []).entities)
            hints = [
                *_model_differs(labels, suggested.get(pk, []), marked, batch.options.band_high),
                *_like_corrections(labels, finder, text, marked),
            ]
            one_a_place = {(hint["start"], hint["end"]): hint for hint in hints}
            found[pk] = [one_a_place[place] for place in sorted(one_a_place)][:MOST]
    return found
