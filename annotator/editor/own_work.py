"""What a person has submitted: finding it, opening it again, and what a checker made of it."""

from collections import Counter
from typing import Any

from django.db import transaction
from django.db.models import Exists, F, OuterRef, Q, QuerySet
from django.db.models.functions import Left

from annotator.corpus.models import Annotation
from annotator.corpus.selectors import OPEN_SPLITS
from annotator.editor.context import show_answer
from annotator.editor.parked_tasks import unheard
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Member
from annotator.workflow.models import Assignment, Batch, Correction, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.tasks import submission
from annotator.workflow.tasks.drafts import drafted_answer
from annotator.workflow.tasks.queue import tasks_left
from extraction.records import dump_answer
from extraction.spans import Answer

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
    drafted = Assignment.objects.filter(
        user=member.user_id, task__in=submitted(member), draft__has_key="entities"
    ).select_related("task__document", "task__batch", "task__annotation")
    found = []
    for assignment in drafted.order_by("-started")[:PAGE]:
        task = assignment.task
        task.project = member.project
        if (draft := drafted_answer(assignment)) and not purpose_of(task).repeats(task, draft):
            with transaction.atomic():
                found += [task.pk] if submission.may_revise(task) else []
    return found


def _labels_used(labels: LabelSet, revision: Annotation | None) -> list[dict[str, Any]]:
    answer = revision.answer(labels) if revision else Answer()
    counts = Counter([each.label for each in answer.categories] + [span.label for span in answer.entities])
    return [{"label": label, "count": count} for label, count in counts.items()]


def find(member: Member, *, q: str = "", corrected: bool = False, before: int = 0) -> list[dict[str, Any]]:
    """Search a member's submitted work. Latest first. `before` is a task's id: only what was submitted before it."""
    changed, unsent = corrected_ids(member), unsent_ids(member)
    tasks = submitted(member).filter(annotation__isnull=False)
    if q:
        tasks = tasks.filter(document__text__icontains=q)
    if corrected:
        tasks = tasks.filter(annotation__in=changed)
    # An assignment's time stops at its first submit, so revising an answer does not move it in the list.
    tasks = tasks.filter(assignments__user=member.user_id).annotate(when=F("assignments__started"))
    if anchor := tasks.filter(pk=before).values_list("when", flat=True).first():
        tasks = tasks.filter(Q(when__lt=anchor) | Q(when=anchor, pk__lt=before))
    rows = (
        tasks.select_related("annotation").annotate(text=Left("document__text", 80)).order_by("-when", "-pk")
    )
    labels = label_set(member.project)
    return [
        {
            "id": task.pk,
            "purpose": purpose_of(task).shown_as,
            "text": task.text,
            "time": task.when,
            "labels": _labels_used(labels, task.annotation),
            "corrected": task.annotation_id in changed,
            "unsent": task.pk in unsent,
        }
        for task in rows[:PAGE]
    ]


def reopened(member: Member, task: Task) -> dict[str, Any]:
    """Give what the editor shows of a submitted task, in place of what it started from."""
    with transaction.atomic():
        shown: dict[str, Any] = {"done": True, "locked": not submission.may_revise(task)}
    if (answer := purpose_of(task).answer_given(task)) is not None:
        shown |= show_answer(task.project, answer)
    checks = _checks(member).filter(based_on__in=[task.annotation_id], corrections__isnull=False)
    if (check := checks.select_related("annotation").first()) and check.annotation:
        shown["correction"] = dump_answer(check.annotation.answer(label_set(member.project)))
    return shown


def progress(member: Member) -> dict[str, Any]:
    """Count what a member has done, and what is left for them."""
    done = member.project.tasks.filter(holder=member.user_id, state=Task.State.DONE)
    parked = member.project.tasks.filter(state=Task.State.PARKED)
    left = tasks_left(member)
    return {
        "done": done.exclude(purpose=Task.Purpose.CORRECT).count(),
        "left": left.total(),
        "kinds": left,
        "replies": list(unheard(member).values("id", "text", "answer", "outcome")[:PAGE]),
        "corrected": len(corrected_ids(member)),
        "unsent": len(unsent_ids(member)),
        "parked": parked.count() if member.may("lead") else 0,
    }
