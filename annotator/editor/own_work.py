"""What a person has submitted: finding it, opening it again, and what a checker made of it."""

from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Left

from annotator.corpus.selectors import OPEN_SPLITS
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.workflow.models import Assignment, Batch, Correction, Task
from annotator.workflow.purposes import PURPOSES, purpose_of
from annotator.workflow.tasks import submission
from annotator.workflow.tasks.queue import tasks_left
from extraction.records import dump_answer

PAGE = 50


def submitted(member: Member) -> QuerySet[Task]:
    """Select the tasks that a member may open again. Gold texts are sealed again once their batch has been labelled."""
    readable = Q(document__split__in=OPEN_SPLITS) | Q(batch__state=Batch.State.LABELLING)
    done = member.project.tasks.filter(readable, holder=member.user_id, state=Task.State.DONE)
    return done.exclude(purpose__in=Task.TESTS)


def _checks(member: Member) -> QuerySet[Task]:
    return member.project.tasks.filter(purpose__in=Task.CHECKS, state=Task.State.DONE)


def corrected_ids(member: Member) -> list[int]:
    """List the revisions by this member that a spot check changed, among the latest 500."""
    checks = _checks(member).filter(
        Exists(Correction.objects.filter(task=OuterRef("pk"))), based_on__author=member.user_id
    )
    return list(checks.order_by("-id").values_list("based_on", flat=True)[:500])


def unsent_ids(member: Member) -> list[int]:
    """List the latest submitted tasks whose draft holds a change that could still be submitted."""
    labels = label_set(member.project)
    drafted = Assignment.objects.filter(
        user=member.user_id, task__in=submitted(member), draft__has_key="entities"
    ).select_related("task__document", "task__batch", "task__annotation")
    found = []
    for assignment in drafted.order_by("-started")[:PAGE]:
        task, draft = assignment.task, assignment.draft or {}
        task.project = member.project
        if not purpose_of(task).repeats(task, labels.unpack(draft["entities"], draft["relations"])):
            with transaction.atomic():
                found += [task.pk] if submission.may_revise(task) else []
    return found


def find(member: Member, *, q: str = "", corrected: bool = False, before: int = 0) -> list[dict[str, Any]]:
    """Search a member's submitted work. Latest first. `before` is a task's id: only what was submitted before it."""
    changed, unsent = corrected_ids(member), unsent_ids(member)
    tasks = submitted(member).filter(annotation__isnull=False)
    if q:
        tasks = tasks.filter(document__text__icontains=q)
    if corrected:
        tasks = tasks.filter(annotation__in=changed)
    # An assignment is made as its task is handed out, so revising an answer does not move it in the list.
    tasks = tasks.filter(assignments__user=member.user_id).annotate(assignment=F("assignments__id"))
    if anchor := tasks.filter(pk=before).values_list("assignment", flat=True).first():
        tasks = tasks.filter(assignment__lt=anchor)
    rows = tasks.order_by("-assignment").values_list(
        "pk", "purpose", "annotation", Left("document__text", 80)
    )
    return [
        {
            "id": pk,
            "purpose": PURPOSES[purpose].shown_as,
            "text": text,
            "corrected": annotation in changed,
            "unsent": pk in unsent,
        }
        for pk, purpose, annotation, text in rows[:PAGE]
    ]


def reopened(member: Member, task: Task) -> dict[str, Any]:
    """Give what the editor shows of a submitted task, in place of what it started from."""
    with transaction.atomic():
        shown: dict[str, Any] = {"done": True, "locked": not submission.may_revise(task)}
    if (answer := purpose_of(task).answer_given(task)) is not None:
        shown |= dump_answer(answer)
    checks = _checks(member).filter(based_on__in=[task.annotation_id], corrections__isnull=False)
    if (check := checks.select_related("annotation").first()) and check.annotation:
        shown["correction"] = dump_answer(check.annotation.answer(label_set(member.project)))
    return shown


def progress(member: Member) -> dict[str, int]:
    """Count what a member has done, and what is left for them."""
    done = member.project.tasks.filter(holder=member.user_id, state=Task.State.DONE)
    parked = member.project.tasks.filter(state=Task.State.PARKED)
    return {
        "done": done.count(),
        "left": tasks_left(member),
        "corrected": len(corrected_ids(member)),
        "unsent": len(unsent_ids(member)),
        "parked": parked.count() if member.may("lead") else 0,
    }
