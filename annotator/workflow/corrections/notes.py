"""Recording what a spot check corrected, with the checker's notes."""

from functools import partial
from typing import Any

from django.utils.translation import gettext_noop as _

from annotator.projects.labels import Rows, label_set
from annotator.workflow.models import Correction, Task
from extraction.errors import Refused
from extraction.quality.corrections import Change, Corrections
from extraction.records import check_storable, expect
from extraction.spans import Answer, Category, Span

MAX_WORDS = 2000  # characters of a reason, a comment or an appeal

Edges = tuple[int, int]
NoteKey = str | tuple[bool, frozenset[Edges]]


def read_words(data: dict[str, Any], name: str) -> str:
    """Read one short text out of a request's free-form part."""
    words = check_storable(expect(data.get(name) or "", str, name), name)
    if len(words) > MAX_WORDS:
        raise Refused("too_long", _("Keep it under %(limit)s characters."), limit=MAX_WORDS).at(field=name)
    return words


def _edges(row: Any) -> Edges:
    expect(row, dict, "notes")
    return expect(row.get("start"), int, "start"), expect(row.get("end"), int, "end")


def _read_notes(notes: Any) -> dict[NoteKey, dict[str, Any]]:
    """Key each note by its category; or by whether it is on a relation, and by the spans that it names."""
    found: dict[NoteKey, dict[str, Any]] = {}
    for note in expect(notes or [], list, "notes"):
        reason = read_words(expect(note, dict, "notes"), "reason")
        if reason and reason not in Correction.Reason.values:
            message = _("There is no reason “%(name)s”. Choose from: %(known)s.")
            known = ", ".join(Correction.Reason.values)
            raise Refused("unknown_reason", message, name=reason, known=known).at(field="notes")
        on_relation = note.get("relation") is True
        ends = [note, note["tail"]] if on_relation and note.get("tail") else [note]
        found[read_words(note, "category") or (on_relation, frozenset(map(_edges, ends)))] = {
            "reason": reason,
            "comment": read_words(note, "comment"),
            "guideline_fault": note.get("guideline_fault") is True,
        }
    return found


def record_corrections(check: Task, author: int | None, found: Corrections, notes: Any) -> dict[str, int]:
    """Store a check's corrections, and return how much it judged.

    Both are fixed now, so that merging labels later cannot change a verdict. A note explains one correction.
    """
    labels, unused = label_set(check.project), _read_notes(notes)

    def note_on(change: Change) -> dict[str, Any]:
        ends = [(span.start, span.end) for span in (change.after, change.before) if span is not None]
        on_relation = change.kind == Correction.Kind.RELATION
        keys = [(on_relation, frozenset(named)) for named in (ends, *([end] for end in ends))]
        return next((unused.pop(key) for key in keys if key in unused), {})

    def stored(span: Span | None) -> Rows:
        return [] if span is None else labels.pack(Answer([span]))[0]

    def stored_category(name: str | None) -> Rows:
        return [] if name is None else labels.pack(Answer(categories=[Category(name)])).categories

    made = partial(Correction, task=check, author_id=author)
    rows = [
        made(kind=c.kind, before=stored(c.before), after=stored(c.after), **note_on(c)) for c in found.changes
    ]
    rows += [
        made(
            kind=Correction.Kind.CATEGORY,
            before=stored_category(change.before),
            after=stored_category(change.after),
            **(unused.pop(change.after or "", None) or unused.pop(change.before or "", {})),
        )
        for change in found.category_changes
    ]
    Correction.objects.bulk_create(rows)
    judged = {"entities": found.entities, "relations": found.relations}
    return judged | ({"categories": found.categories} if found.categories else {})
