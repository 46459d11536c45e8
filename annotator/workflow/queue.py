"""Handing out tasks: one lease a person, and one person a task."""

from dataclasses import dataclass
from datetime import datetime, timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotator.corpus.models import Document
from annotator.corpus.selectors import unlabelled, visible
from annotator.corpus.splits import offer_to_dev
from annotator.prelabels.matching import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.workflow import trials
from annotator.workflow.models import Batch, Task, Turn
from annotator.workflow.staffing import eligible, project_needs
from annotator.workflow.starting import Start, start_of


def _available(member: Member) -> QuerySet[Task]:
    return eligible(member).filter(Q(holder=None) | Q(lease_ends__lt=timezone.now()))


def _held(member: Member) -> QuerySet[Task]:
    return Task.objects.filter(project=member.project_id, holder=member.user_id, state=Task.State.OPEN)


def _parents_in_hand(member: Member) -> QuerySet[Task, Any]:
    """The long texts that someone else is working through."""
    return Task.objects.filter(
        project=member.project_id,
        state=Task.State.OPEN,
        purpose=Task.Purpose.LABEL,
        lease_ends__gte=timezone.now(),
        document__parent__isnull=False,
    ).values("document__parent")


def _draw_from_pool(member: Member, parent: int | None) -> Task | None:
    """A solo project needs no batch: its documents come in the order of their files."""
    project = member.project
    pool = unlabelled(project).select_for_update(skip_locked=True, of=["self"]).order_by("id")
    document = pool.filter(parent=parent).first() if parent else None
    if document is None and (document := pool.first()) and document.parent_id:
        document = pool.exclude(parent__in=_parents_in_hand(member)).first()
    if document is None:
        return None
    Document.objects.filter(pk=document.pk).update(status=Document.Status.QUEUED)
    if offer_to_dev(project, [document.fingerprint]):
        document.refresh_from_db(fields=["split"])
    return Task(project=project, document=document)


def _first_free(member: Member, parent: int | None) -> Task | None:
    """By priority, but the passages of one text go in order to the person who began them."""
    # SQLite ignores these row locks, and needs none: there a transaction has the database to itself.
    free = (
        _available(member)
        .select_for_update(skip_locked=True, of=["self"])
        .select_related("document", "batch")
        .order_by("priority", "id")
    )
    first_opinions = Q(priority=Task.Priority.FIRST_OPINION, purpose=Task.Purpose.LABEL)
    passages = free.filter(first_opinions).order_by("document__offset") if parent else None
    if passages is not None and (task := passages.filter(document__parent=parent).first()):
        return task
    task = free.first()
    if task and task.document.parent_id:
        task = free.exclude(first_opinions, document__parent__in=_parents_in_hand(member)).first()
    if task and task.document.parent_id and task.priority == Task.Priority.FIRST_OPINION:
        siblings = free.filter(first_opinions, document__parent=task.document.parent_id)
        return siblings.order_by("document__offset").first() or task
    return task


def _pick(member: Member, after: Task | None) -> Task | None:
    parent = after.document.parent_id if after else None
    if member.project.solo and not member.project.tasks.filter(state=Task.State.OPEN).exists():
        return _draw_from_pool(member, parent)  # the usual case, and far cheaper than asking who may do what
    task = None
    if not (after and after.state == Task.State.OPEN and after.holder_id == member.user_id):
        # They did not just give up their lease, so they may have one.
        task = _held(member).select_for_update(of=["self"]).select_related("document", "batch").first()
    task = task or trials.instead_of(member, _first_free(member, parent))
    return task or (_draw_from_pool(member, parent) if member.project.solo else None)


def lease_end(project: Project) -> datetime:
    return timezone.now() + timedelta(minutes=project.options.lease_minutes)


@transaction.atomic
def _lease(member: Member, after: Task | None) -> tuple[Start, Turn] | None:
    if (task := _pick(member, after)) is None:
        return None
    turn = task.turns.filter(user=member.user).first() if task.pk else None
    task.project, task.holder, task.lease_ends = member.project, member.user, lease_end(member.project)
    task.save(update_fields=["holder", "lease_ends"] if task.pk else None)
    start = start_of(task)
    turn = turn or Turn(user=member.user)
    turn.task, turn.started = task, timezone.now()
    if turn.draft is None:  # a draft still stands on what it started from
        turn.offered = label_set(member.project).pack(start.answer)[0]
    turn.save(update_fields=["started", "offered"] if turn.pk else None)
    return start, turn


def next_task(member: Member, after: Task | None = None) -> tuple[Start, Turn] | None:
    """The task that this member holds, or else a new one. `after` is the one that they have just left."""
    matcher_for(member.project)  # after a change of rules this is slow, so do it before taking any lock
    try:
        return _lease(member, after)
    except IntegrityError:  # their other tab leased one at the same moment
        return _lease(member, None)


def tasks_left(member: Member) -> int:
    return eligible(member).count() + (unlabelled(member.project).count() if member.project.solo else 0)


def has_work(member: Member) -> bool:
    solo_work = member.project.solo and unlabelled(member.project).exists()
    return solo_work or _held(member).exists() or _available(member).exists()


@dataclass(frozen=True)
class Emptiness:
    code: str
    message: str


def why_empty(member: Member) -> Emptiness:
    project = member.project
    if message := trials.held_back(member):
        return Emptiness("not_qualified", message)
    if eligible(member).exists() or (project.solo and unlabelled(project).exists()):
        return Emptiness(
            "held_by_others", _("Others hold the remaining tasks. Any that they leave will come to you.")
        )
    if project.tasks.filter(state=Task.State.PARKED).exists():
        return Emptiness(
            "parked", _("The remaining tasks were skipped or have a question, and wait for a lead.")
        )
    if member.may("lead") and (needs := project_needs(project)):
        return Emptiness("people_needed", " ".join(needs))
    if project.batches.filter(state__in=Batch.OPEN).exists():
        return Emptiness(
            "waiting_for_others", _("Your part is done for now. The rest of the batch needs other people.")
        )
    if not visible(project).exists():
        return Emptiness("no_documents", _("There are no texts yet. A lead can import some."))
    if unlabelled(project).exists():
        return Emptiness("no_batch", _("No batch is open. A lead can make one."))
    return Emptiness("finished", _("Every document is labelled."))
