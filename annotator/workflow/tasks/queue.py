"""Handing out tasks: one lease a person, and one person a task."""

from collections import Counter
from dataclasses import dataclass, replace
from datetime import datetime, timedelta
from typing import Any

from django.db import IntegrityError, transaction
from django.db.models import Count, Q, QuerySet
from django.utils import timezone
from django.utils.translation import gettext as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.corpus.selectors import unlabelled, visible
from annotator.corpus.splits.assign import offer_to_dev
from annotator.corpus.splits.near_duplicates import screened
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.prepared import first, prepared, store
from annotator.workflow.batches.transitions import replace_impossible_seconds
from annotator.workflow.models import Assignment, Batch, Task
from annotator.workflow.purposes import PURPOSES, purpose_of
from annotator.workflow.purposes.base import StartingPoint
from annotator.workflow.tasks import qualification
from annotator.workflow.tasks.eligibility import Eligibility, eligible, open_to, project_needs
from annotator.workflow.tasks.states import end_leases

_FIRST_OPINIONS = Q(priority=Task.Priority.FIRST_OPINION, purpose=Task.Purpose.LABEL)


def not_leased(now: datetime) -> Q:
    """Match the tasks that nobody holds."""
    return Q(holder=None) | Q(lease_ends__lt=now)


def _leased(project: int, user: int) -> QuerySet[Task]:
    return Task.objects.filter(project=project, holder=user, state=Task.State.OPEN)


def _locking(tasks: QuerySet[Task], *, skip_locked: bool) -> QuerySet[Task]:
    # SQLite ignores row locks, and needs none: there a transaction has the database to itself.
    return tasks.select_for_update(skip_locked=skip_locked, of=["self"]).select_related("document", "batch")


def _free(who: Eligibility, project: int, user: int, now: datetime) -> QuerySet[Task]:
    tasks = open_to(who, project, user).filter(not_leased(now))
    return _locking(tasks, skip_locked=True).order_by("priority", "id")


def _pool(project: int) -> QuerySet[Document]:
    return unlabelled(project).select_for_update(skip_locked=True, of=["self"]).order_by("id")


@prepared
def _own_lease(*, project: int, user: int) -> QuerySet[Task]:
    return _locking(_leased(project, user), skip_locked=False)


@prepared
def _head_of_queue(who: Eligibility, *, project: int, user: int, now: datetime) -> QuerySet[Task]:
    return _free(who, project, user, now)[:1]


@prepared
def _first_opinion(who: Eligibility, *, project: int, user: int, now: datetime) -> QuerySet[Task]:
    """The usual case. PostgreSQL takes longer to plan every purpose's rules than the rest of the lease takes."""
    tasks = open_to(replace(who, blind_too=False), project, user, [Task.Purpose.LABEL])
    return _locking(tasks.filter(_FIRST_OPINIONS, not_leased(now)), skip_locked=True).order_by(
        "priority", "id"
    )[:1]


@prepared
def _next_passage(who: Eligibility, *, project: int, user: int, now: datetime, parent: int) -> QuerySet[Task]:
    passages = _free(who, project, user, now).filter(_FIRST_OPINIONS, document__parent=parent)
    return passages.order_by("document__offset")[:1]


@prepared
def _head_of_pool(*, project: int) -> QuerySet[Document]:
    return _pool(project)[:1]


@prepared
def _assignment(*, task: int, user: int) -> QuerySet[Assignment]:
    return Assignment.objects.filter(task=task, user=user)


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
    document = _pool(project.pk).filter(parent=parent).first() if parent else None
    if document is None and (document := first(_head_of_pool(project=project.pk))) and document.parent_id:
        document = _pool(project.pk).exclude(parent__in=_parents_in_hand(member)).first()
    if document is None or not screened(project, document):
        return None
    lifecycle.queue_one(document)
    if offer_to_dev(project, [document]):
        document.refresh_from_db(fields=["split"])
    return Task(project=project, document=document)


def _first_free(member: Member, who: Eligibility, parent: int | None) -> Task | None:
    """By priority, but the passages of one text go in order to the person who began them."""
    project, user, now = member.project_id, member.user_id, timezone.now()
    asker: dict[str, Any] = {"project": project, "user": user, "now": now}
    if parent and (task := first(_next_passage(who, parent=parent, **asker))):
        return task
    task = first(_first_opinion(who, **asker)) if who.head_priority == Task.Priority.FIRST_OPINION else None
    task = task or first(_head_of_queue(who, **asker))
    if task and task.document.parent_id:
        free = _free(who, project, user, now)
        task = free.exclude(_FIRST_OPINIONS, document__parent__in=_parents_in_hand(member)).first()
    if task and task.document.parent_id and task.priority == Task.Priority.FIRST_OPINION:
        return first(_next_passage(who, parent=task.document.parent_id, **asker)) or task
    return task


def _of_kind(member: Member, who: Eligibility, kind: str) -> Task | None:
    """Their own task or the first free one of the kind that they chose. A task of another kind is let go for it."""
    project, user = member.project_id, member.user_id
    codes = [code for code, purpose in PURPOSES.items() if purpose.shown_as == kind]
    leased = first(_own_lease(project=project, user=user))
    if leased and (leased.purpose in codes or leased.purpose in Task.TESTS):
        return None  # the usual way gives it to them
    task = _free(who, project, user, timezone.now()).filter(purpose__in=codes).first()
    if task is None and who.solo and Task.Purpose.LABEL in codes:
        task = _draw_from_pool(member, None)
    if task:
        end_leases(_leased(project, user))
    return task


def _pick(member: Member, after: Task | None, kind: str) -> Task | None:
    parent, who = after.document.parent_id if after else None, Eligibility.of(member, lock=True)
    if not who.permissions:
        return None
    if who.solo and who.head_priority is None:
        return _draw_from_pool(member, parent)  # the usual case, and far cheaper than asking who may do what
    if not (task := _of_kind(member, who, kind) if kind else None):
        just_left_theirs = after and after.state == Task.State.OPEN and after.holder_id == member.user_id
        if not just_left_theirs and (
            leased := first(_own_lease(project=member.project_id, user=member.user_id))
        ):
            return leased
        if (task := _first_free(member, who, parent)) is None:
            return _draw_from_pool(member, parent) if who.solo else None
    if who.solo or "check" in who.permissions:
        return task
    replaceable = purpose_of(task).may_be_replaced and not task.blind
    return qualification.substitute_test_task(member, who.qualification, task, replaceable=replaceable)


def lease_end(project: Project) -> datetime:
    """Say when a lease that starts now ends."""
    return timezone.now() + timedelta(minutes=project.options.lease_minutes)


def hand_over(member: Member, task: Task, *, is_new: bool = False) -> tuple[StartingPoint, Assignment]:
    """Note that a member has been given a task, and what it started from."""
    assignment = None if is_new else first(_assignment(task=task.pk, user=member.user_id))
    task.project = member.project
    start = purpose_of(task).start(task)
    assignment = assignment or Assignment(user=member.user)
    assignment.task, assignment.started = task, timezone.now()
    if assignment.draft is None:  # a draft still stands on what it started from
        marks = label_set(member.project).pack(start.answer)
        assignment.offered, assignment.offered_relations, assignment.offered_categories = marks
    store(assignment, "started", "offered", "offered_relations", "offered_categories")
    return start, assignment


def lease(member: Member, task: Task) -> tuple[StartingPoint, Assignment]:
    """Lease a locked or unsaved task to a member who holds no other."""
    is_new = task.pk is None
    task.project, task.holder, task.lease_ends = member.project, member.user, lease_end(member.project)
    store(task, "holder_id", "lease_ends")
    return hand_over(member, task, is_new=is_new)


@transaction.atomic
def _lease_next(member: Member, after: Task | None, kind: str) -> tuple[StartingPoint, Assignment] | None:
    return lease(member, task) if (task := _pick(member, after, kind)) else None


def next_task(
    member: Member, after: Task | None = None, kind: str = ""
) -> tuple[StartingPoint, Assignment] | None:
    """Lease the task that this member holds, or else a new one. `after` is the one that they have just left.

    While there is work of the `kind` that they chose, such as "verify", it comes first.
    """
    matcher_for(member.project)  # after a change of rules this is slow, so do it before taking any lock
    try:
        handed = _lease_next(member, after, kind)
    except IntegrityError:  # their other tab leased one at the same moment
        handed = _lease_next(member, None, "")
    if handed is None and replace_impossible_seconds(member.project):
        return _lease_next(member, None, kind)
    return handed


def tasks_left(member: Member) -> Counter[str]:
    """Count the tasks that a member could still do, by their kind."""
    left = Counter({"label": unlabelled(member.project).count() if member.project.solo else 0})
    # Of a document's first and second opinion, one person can give only one.
    labelling = Q(purpose=Task.Purpose.LABEL)
    doable = Count("document", filter=labelling, distinct=True) + Count("id", filter=~labelling)
    for code, count in eligible(member).values_list("purpose").annotate(count=doable).order_by():
        left[PURPOSES[code].shown_as] += count
    return +left


def _awaits_search(project: Project) -> bool:
    """Whether a solo project's next document may yet turn out to be close to gold."""
    head = unlabelled(project).order_by("id").first() if project.solo else None
    return head is not None and not screened(project, head)


def has_work(member: Member) -> bool:
    """Say whether asking for a task would give one."""
    project = member.project
    solo_work = project.solo and unlabelled(project).exists() and not _awaits_search(project)
    leased = _leased(member.project_id, member.user_id)
    return solo_work or leased.exists() or eligible(member).filter(not_leased(timezone.now())).exists()


@dataclass(frozen=True)
class EmptyQueueReason:
    code: str
    message: str


def why_queue_is_empty(member: Member) -> EmptyQueueReason:
    """Say why a member gets no task, and who can change that."""
    project = member.project
    if message := qualification.not_qualified_message(member):
        return EmptyQueueReason("not_qualified", message)
    if _awaits_search(project):
        return EmptyQueueReason(
            "still_searching", _("The search for near-duplicates has not ended. Try again in a minute.")
        )
    if eligible(member).exists() or (project.solo and unlabelled(project).exists()):
        return EmptyQueueReason(
            "held_by_others", _("Others hold the remaining tasks. Any that they leave will come to you.")
        )
    if project.tasks.filter(state=Task.State.PARKED).exists():
        if project.solo:
            return EmptyQueueReason("parked", _("The remaining documents were set aside."))
        return EmptyQueueReason(
            "parked", _("The remaining tasks were skipped or have a question, and wait for a lead.")
        )
    if member.may("lead") and (needs := project_needs(project)):
        return EmptyQueueReason("people_needed", " ".join(needs))
    if project.batches.filter(state__in=Batch.OPEN).exists():
        return EmptyQueueReason(
            "waiting_for_others", _("Your part is done for now. The rest of the batch needs other people.")
        )
    if not visible(project).exists():
        if member.may("lead"):
            return EmptyQueueReason("no_documents", _("There are no texts yet."))
        return EmptyQueueReason("no_documents", _("There are no texts yet. A lead can import some."))
    if unlabelled(project).exists():
        if member.may("lead"):
            return EmptyQueueReason("no_batch", _("No batch is open."))
        return EmptyQueueReason("no_batch", _("No batch is open. A lead can make one."))
    return EmptyQueueReason("finished", _("Every document is labelled."))
