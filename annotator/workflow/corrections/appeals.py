"""Reading what spot checks corrected, and an author's appeal against it."""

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
from annotator.workflow.corrections.fixes import with_categories, with_entity, with_relations
from annotator.workflow.excerpts import excerpt_json
from annotator.workflow.models import Correction
from annotator.workflow.purposes import purpose_of
from annotator.workflow.visibility import kept_blind
from extraction.quality.corrections import entity_changes, following
from extraction.records import dump_span
from extraction.spans import Answer, Span

Appeal = Correction.Appeal
WHOLE_TEXT = 2000  # characters. A longer document would be repeated for each of its many corrections


def corrections_for(member: Member) -> QuerySet[Correction]:
    """Select the corrections that a member may read: everyone's for a lead, and otherwise their own."""
    rows = Correction.objects.filter(task__project=member.project, task__document__split__in=OPEN_SPLITS)
    rows = (
        rows.exclude(task__document__in=kept_blind(member))
        if member.may("lead")
        else rows.filter(author=member.user)
    )
    return rows.select_related("task__document", "task__batch", "task__holder", "author", "judge")


def spans_of(project: Project, correction: Correction) -> tuple[Span | None, Span | None]:
    """Read a correction's entity before and after; for a relation, its two ends."""
    if correction.kind == Correction.Kind.CATEGORY:
        return None, None
    labels = label_set(project)
    before, after = (labels.unpack(rows, []).entities for rows in (correction.before, correction.after))
    return next(iter(before), None), next(iter(after), None)


def categories_of(project: Project, correction: Correction) -> tuple[str | None, str | None]:
    """Name a correction's category before and after."""
    if correction.kind != Correction.Kind.CATEGORY:
        return None, None
    names = label_set(project).names
    before, after = (
        names.get(rows[0]["label"]) if rows else None for rows in (correction.before, correction.after)
    )
    return before, after


def show_correction(project: Project, correction: Correction) -> dict[str, Any]:
    """Write a correction as the API gives it."""
    task, (before, after) = correction.task, spans_of(project, correction)
    names = ("id", "kind", "reason", "comment", "guideline_fault", "appeal", "appeal_text", "ruling")
    text = task.document.text
    shown = {name: getattr(correction, name) for name in names}
    if correction.kind == Correction.Kind.CATEGORY:
        shown["category_before"], shown["category_after"] = categories_of(project, correction)
    return shown | {
        "batch": task.batch_id,
        "document": {"id": task.document_id, "text": text if len(text) <= WHOLE_TEXT else None},
        "excerpts": [excerpt_json(text, span) for span in (before, after) if span],
        "author": correction.author and correction.author.username,
        "before": before and dump_span(before),
        "after": after and dump_span(after),
    }


@transaction.atomic
def appeal(member: Member, correction: Correction, *, reason: str) -> None:
    """Appeal against a correction of one's own work."""
    own = Correction.objects.filter(pk=correction.pk, author=member.user, appeal="", guideline_fault=False)
    if not own.update(appeal=Appeal.OPEN, appeal_text=reason):
        raise Conflict("no_appeal", _("Only its author can appeal an error, and only once."))
    audit.record(member.project, member.user, "correction.appealed", correction=correction.pk)


def _taken_back(project: Project, correction: Correction, answer: Answer) -> Answer:
    """Put back what the author had, in place of the correction and of whatever has replaced that since."""
    task, labels, (before, after) = correction.task, label_set(project), spans_of(project, correction)
    if correction.kind == Correction.Kind.CATEGORY:
        old, new = categories_of(project, correction)
        return with_categories(labels, answer, filter(None, [old]), filter(None, [new]))
    assert task.based_on is not None
    assert task.annotation is not None
    authors, checked = task.based_on.answer(labels), task.annotation.answer(labels)
    if correction.kind == Correction.Kind.RELATION:
        return with_relations(answer, {before, after}, following(authors, entity_changes(authors, checked)))
    place, unknown = [span for span in (before, after) if span], labels.unknown(task.annotation.covered)

    def gives_way(span: Span) -> bool:
        if span == after or span in authors.entities:
            return span == after
        if before and (span.start, span.end) == (before.start, before.end):
            return True
        return span not in checked.entities and span.label not in unknown and any(map(span.overlaps, place))

    return with_entity(answer, before, list(filter(gives_way, answer.entities)))


@transaction.atomic
def rule(member: Member, correction: Correction, *, upheld: bool, ruling: str = "") -> None:
    """Decide an appeal.

    An upheld appeal restores what the author had and clears their record. A verdict already given stands.
    """
    project = require(member, "lead").project
    if correction.author_id == member.user_id:
        raise Conflict("own_appeal", _("Another lead must decide your own appeal."))
    waiting = Correction.objects.filter(pk=correction.pk, appeal=Appeal.OPEN)
    if not waiting.update(
        appeal=Appeal.UPHELD if upheld else Appeal.REJECTED, ruling=ruling, judge=member.user
    ):
        raise Conflict("no_appeal", _("No appeal is waiting here."))
    if upheld:
        purpose_of(correction.task).amend(correction.task, member, partial(_taken_back, project, correction))
    audit.record(project, member.user, "appeal.decided", correction=correction.pk, upheld=upheld)
