"""What a spot check corrected, why, and the author's appeal against it."""

from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.selectors import OPEN_SPLITS
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.corrections.fixes import revise, with_entity, with_relations
from annotator.workflow.models import Correction, Task
from extraction.errors import Refused
from extraction.quality.corrections import Change, corrections, entity_changes, following
from extraction.records import check_storable, dump_span, expect
from extraction.spans import Answer, Span

MAX_WORDS = 2000  # characters of a reason, a comment or an appeal
Appeal = Correction.Appeal


def read_words(data: dict[str, Any], name: str) -> str:
    words = check_storable(expect(data.get(name) or "", str, name), name)
    if len(words) > MAX_WORDS:
        raise Refused("too_long", _("Keep it under %(limit)s characters."), limit=MAX_WORDS).at(field=name)
    return words


def _read_notes(notes: Any) -> dict[tuple[bool, int, int], dict[str, Any]]:
    found = {}
    for note in expect(notes or [], list, "notes"):
        reason = read_words(expect(note, dict, "notes"), "reason")
        if reason and reason not in Correction.Reason.values:
            message = _("There is no reason “%(name)s”. Choose from: %(known)s.")
            known = ", ".join(Correction.Reason.values)
            raise Refused("unknown_reason", message, name=reason, known=known).at(field="notes")
        start, end = (expect(note.get(name), int, name) for name in ("start", "end"))
        found[note.get("relation") is True, start, end] = {
            "reason": reason,
            "comment": read_words(note, "comment"),
            "guideline_fault": note.get("guideline_fault") is True,
        }
    return found


def record_corrections(task: Task, corrected: Answer, notes: Any) -> dict[str, int]:
    """Returns how much was judged. Stored now, so that merging labels later cannot change a verdict."""
    assert task.based_on is not None
    labels, said = label_set(task.project), _read_notes(notes)
    found = corrections(task.based_on.answer(labels), corrected)

    def note_on(change: Change) -> dict[str, Any]:
        spans = [span for span in (change.after, change.before) if span is not None]
        keys = [(change.kind == "relation", span.start, span.end) for span in spans]
        return next((said[key] for key in keys if key in said), {})

    def stored(span: Span | None) -> list[dict[str, Any]]:
        return [] if span is None else labels.pack(Answer([span]))[0]

    Correction.objects.bulk_create(
        Correction(
            task=task,
            author_id=task.based_on.author_id,
            kind=change.kind,
            before=stored(change.before),
            after=stored(change.after),
            **note_on(change),
        )
        for change in found.changes
    )
    return {"entities": found.entities, "relations": found.relations}


def corrections_for(member: Member) -> QuerySet[Correction]:
    """A lead sees everyone's, others their own."""
    rows = Correction.objects.filter(task__project=member.project, task__document__split__in=OPEN_SPLITS)
    rows = rows if member.may("lead") else rows.filter(author=member.user)
    return rows.select_related("task__document", "task__batch", "task__holder", "author", "judge")


def spans_of(project: Project, correction: Correction) -> tuple[Span | None, Span | None]:
    labels = label_set(project)
    before, after = (labels.unpack(rows, []).entities for rows in (correction.before, correction.after))
    return next(iter(before), None), next(iter(after), None)


def show_correction(project: Project, correction: Correction) -> dict[str, Any]:
    task, (before, after) = correction.task, spans_of(project, correction)
    names = ("id", "kind", "reason", "comment", "guideline_fault", "appeal", "appeal_text", "ruling")
    return {name: getattr(correction, name) for name in names} | {
        "batch": task.batch_id,
        "document": {"id": task.document_id, "text": task.document.text},
        "author": correction.author and correction.author.username,
        "before": before and dump_span(before),
        "after": after and dump_span(after),
    }


@transaction.atomic
def appeal(member: Member, correction: Correction, *, reason: str) -> None:
    own = Correction.objects.filter(pk=correction.pk, author=member.user, appeal="", guideline_fault=False)
    if not own.update(appeal=Appeal.OPEN, appeal_text=reason):
        raise Conflict("no_appeal", _("Only its author can appeal an error, and only once."))
    audit.record(member.project, member.user, "correction.appealed", correction=correction.pk)


def _taken_back(project: Project, correction: Correction, answer: Answer) -> Answer:
    before, after = spans_of(project, correction)
    if correction.kind != Correction.Kind.RELATION:
        return with_entity(answer, before, [after] if after else [])
    task, labels = correction.task, label_set(project)
    assert task.based_on is not None
    assert task.annotation is not None
    authors, checked = task.based_on.answer(labels), task.annotation.answer(labels)
    return with_relations(answer, {before, after}, following(authors, entity_changes(authors, checked)))


@transaction.atomic
def rule(member: Member, correction: Correction, *, upheld: bool, ruling: str = "") -> None:
    """An upheld appeal restores what the author had and clears their record. A verdict already given stands."""
    project = require(member, "lead").project
    if correction.author_id == member.user_id:
        raise Conflict("own_appeal", _("Another lead must decide your own appeal."))
    waiting = Correction.objects.filter(pk=correction.pk, appeal=Appeal.OPEN)
    if not waiting.update(
        appeal=Appeal.UPHELD if upheld else Appeal.REJECTED, ruling=ruling, judge=member.user
    ):
        raise Conflict("no_appeal", _("No appeal is waiting here."))
    if upheld:
        revise(member, correction.task.document_id, partial(_taken_back, project, correction))
    audit.record(project, member.user, "appeal.decided", correction=correction.pk, upheld=upheld)
