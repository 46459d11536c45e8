"""What a person has submitted: finding it, opening it again, and what a checker made of it."""

from typing import Any

from django.db import transaction
from django.db.models import F, Q, QuerySet
from django.db.models.functions import Left

from annotator.corpus.selectors import OPEN_SPLITS
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.workflow.models import Batch, Task
from annotator.workflow.tasks import submission
from annotator.workflow.tasks.queue import tasks_left
from extraction.quality.agreement import agree
from extraction.records import dump_answer

PAGE = 50


def submitted(member: Member) -> QuerySet[Task]:
    """Gold texts are sealed again once their batch has been labelled."""
    readable = Q(document__split__in=OPEN_SPLITS) | Q(batch__state=Batch.State.LABELLING)
    done = member.project.tasks.filter(readable, holder=member.user_id, state=Task.State.DONE)
    return done.exclude(purpose__in=[Task.Purpose.QUALIFY, Task.Purpose.KNOWN])


def _checks(member: Member) -> QuerySet[Task]:
    return member.project.tasks.filter(purpose=Task.Purpose.CHECK, state=Task.State.DONE)


def corrected_ids(member: Member) -> list[int]:
    """Of the revisions by this member that a spot check changed, among the latest checks."""
    labels = label_set(member.project)
    checks = _checks(member).filter(based_on__author=member.user_id).select_related("based_on", "annotation")
    return [
        check.based_on.pk
        for check in checks.order_by("-id")[:500]
        if check.based_on
        and check.annotation
        and not agree(check.based_on.answer(labels), check.annotation.answer(labels))
    ]


def find(member: Member, *, q: str = "", corrected: bool = False, before: int = 0) -> list[dict[str, Any]]:
    """Latest first. `before` is a task's id: only what was submitted before it."""
    changed = corrected_ids(member)
    tasks = submitted(member).filter(annotation__isnull=False)
    if q:
        tasks = tasks.filter(document__text__icontains=q)
    if corrected:
        tasks = tasks.filter(annotation__in=changed)
    # A turn is made as its task is handed out, so revising an answer does not move it in the list.
    tasks = tasks.filter(assignments__user=member.user_id).annotate(assignment=F("assignments__id"))
    if anchor := tasks.filter(pk=before).values_list("assignment", flat=True).first():
        tasks = tasks.filter(assignment__lt=anchor)
    rows = tasks.order_by("-assignment").values_list(
        "pk", "purpose", "annotation", Left("document__text", 80)
    )
    return [
        {"id": pk, "purpose": purpose, "text": text, "corrected": annotation in changed}
        for pk, purpose, annotation, text in rows[:PAGE]
    ]


def reopened(member: Member, task: Task) -> dict[str, Any]:
    """What the editor shows of a submitted task, in place of what it started from."""
    labels = label_set(member.project)
    # Alone, the final revision is theirs too, and may hold a later backfill.
    revision = task.document.final if member.project.solo and task.annotation else task.annotation
    with transaction.atomic():
        locked = not submission.may_revise(task)
    shown: dict[str, Any] = {"done": True, "locked": locked}
    if revision:
        shown |= dump_answer(revision.answer(labels))
        check = _checks(member).filter(based_on=revision).select_related("annotation").first()
        if check and check.annotation and not agree(revision.answer(labels), check.annotation.answer(labels)):
            shown["correction"] = dump_answer(check.annotation.answer(labels))
    elif said := submission.span_answer_to(task):
        shown |= dump_answer(labels.unpack(said.entities, []))
    return shown


def progress(member: Member) -> dict[str, int]:
    done = member.project.tasks.filter(holder=member.user_id, state=Task.State.DONE)
    parked = member.project.tasks.filter(state=Task.State.PARKED)
    return {
        "done": done.count(),
        "left": tasks_left(member),
        "corrected": len(corrected_ids(member)),
        "parked": parked.count() if member.may("lead") else 0,
    }
