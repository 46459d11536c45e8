"""A submit: one new revision, stored once however often it is sent."""

from collections.abc import Mapping
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS, visible
from annotator.guidelines.selectors import version_in_force
from annotator.projects.access import member_for, require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.web.prepared import first, prepared, update
from annotator.workflow.batches import transitions
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.purposes.base import Submission
from annotator.workflow.tasks.drafts import DraftWriter, check_current, close_draft, keep_as_draft
from annotator.workflow.tasks.eligibility import eligible
from extraction.spans import Answer


@prepared
def _handed(*, task: int, user: int) -> QuerySet[Assignment]:
    return Assignment.objects.select_related("task__document", "task__batch").filter(task=task, user=user)


@prepared
def _locked_state(*, task: int, project: int) -> QuerySet[Task, Any]:
    """With the guideline's version, which saves a query."""
    locked = Task.objects.select_for_update().filter(pk=task)
    return locked.values_list("state", "holder", "annotation", version_in_force(project))


def assignment_for(user: User, task_id: int) -> tuple[Member, Assignment]:
    """Find a task as it was handed to a user, with their membership. They reach no other."""
    if (assignment := first(_handed(task=task_id, user=user.pk))) is None:
        raise Http404
    member = member_for(user, assignment.task.project_id, "label")
    if assignment.task.state == Task.State.AT_HAND and assignment.task.document.split not in OPEN_SPLITS:
        raise Http404  # it has become gold since it was opened
    assignment.task.project = member.project
    if assignment.task.batch:
        assignment.task.batch.project = member.project

    return member, assignment


def may_revise(task: Task) -> bool:
    """Say whether a done task's author may still change it. Call it in a transaction."""
    return task.document.status != Document.Status.EXCLUDED and purpose_of(task).may_revise(task)


def _store(
    member: Member, assignment: Assignment, answer: Answer, extras: Mapping[str, Any], guideline: int
) -> None:
    task, seconds = assignment.task, None
    if task.state != Task.State.DONE:
        seconds = assignment.seconds_until(timezone.now(), task.project.options.idle_seconds)
    outcome = purpose_of(task).store(Submission(member, assignment, answer, extras, guideline, seconds))
    update(
        Task,
        task.pk,
        state=Task.State.DONE,
        holder=assignment.user_id,
        lease_ends=None,
        annotation=outcome.annotation and outcome.annotation.pk,
        counts=outcome.counts,
    )
    purpose_of(task).after_storing(member)


def _obstacle(member: Member, task: Task) -> Conflict | None:
    """Why a new revision cannot count, if it cannot."""
    theirs = task.holder_id == member.user_id
    if task.state == Task.State.CANCELLED:
        return Conflict("task_cancelled", _("This task was withdrawn. Your work is kept as a draft."))
    if task.state == Task.State.AT_HAND:
        require(member, "lead")
        documents = visible(task.project).select_for_update(no_key=True, of=["self"])
        status = documents.filter(pk=task.document_id).values_list("status", flat=True).first()
        return purpose_of(task).obstacle_at_hand(task, status or "")
    if task.state == Task.State.DONE and theirs:
        if may_revise(task):
            return None
        return Conflict("task_locked", _("This work is being checked and can no longer be changed."))
    # After their lease has ended it still counts, unless they have since given the document's other opinion.
    if task.state == Task.State.OPEN and (theirs or eligible(member).filter(pk=task.pk).exists()):
        return None
    return Conflict("task_taken", _("Someone else has this task now. Your work is kept as a draft."))


def submit(
    member: Member,
    assignment: Assignment,
    answer: Answer,
    extras: Mapping[str, Any] = {},
    writer: DraftWriter | None = None,
) -> None:
    """Store an answer from `read_answer`, and move its batch on.

    One that comes too late is kept as a draft, and refused.
    """
    task = assignment.task
    if writer:
        check_current(assignment, writer)
    with transaction.atomic():
        if (current := first(_locked_state(task=task.pk, project=task.project_id))) is None:
            raise Http404  # deleted with its document just now
        task.state, task.holder_id, task.annotation_id, guideline = current
        theirs_already = task.state == Task.State.DONE and task.holder_id == member.user_id
        repeated = theirs_already and purpose_of(task).repeats(task, answer)
        obstacle = None if repeated else _obstacle(member, task)
        if obstacle:
            keep_as_draft(assignment, answer, extras)
        else:
            if not repeated:
                _store(member, assignment, answer, extras, guideline)
            close_draft(assignment, writer)
    if obstacle:  # only now, or the draft would be rolled back
        raise obstacle
    if task.batch_id:
        transitions.advance(task.batch_id)
