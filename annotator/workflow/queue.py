"""Handing out tasks: one lease a person, and one person a task."""

from dataclasses import dataclass
from datetime import timedelta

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
from annotator.workflow.models import Batch, Task, Turn
from annotator.workflow.staffing import eligible
from annotator.workflow.starting import Start, start_of


def _available(member: Member) -> QuerySet[Task]:
    return eligible(member).filter(Q(holder=None) | Q(lease_ends__lt=timezone.now()))


def _held(member: Member) -> QuerySet[Task]:
    return Task.objects.filter(project=member.project_id, holder=member.user_id, state=Task.State.OPEN)


def _draw_from_pool(project: Project) -> Task | None:
    """A solo project needs no batch: its documents come in the order of their files."""
    document = unlabelled(project).select_for_update(skip_locked=True, of=["self"]).order_by("id").first()
    if document is None:
        return None
    Document.objects.filter(pk=document.pk).update(status=Document.Status.QUEUED)
    if offer_to_dev(project, [document.fingerprint]):
        document.refresh_from_db(fields=["split"])
    return Task(project=project, document=document)


@transaction.atomic
def _lease(member: Member) -> Start | None:
    project, now = member.project, timezone.now()
    # SQLite ignores these row locks, and needs none: there a transaction has the database to itself.
    own = _held(member).select_for_update(of=["self"]).select_related("document", "batch")
    free = (
        _available(member)
        .select_for_update(skip_locked=True, of=["self"])
        .select_related("document", "batch")
    )
    task = (
        own.first()
        or free.order_by("priority", "id").first()
        or (_draw_from_pool(project) if project.solo else None)
    )
    if task is None:
        return None
    task.project, task.holder = project, member.user
    task.lease_ends = now + timedelta(minutes=project.options.lease_minutes)
    task.save(update_fields=["holder", "lease_ends"] if task.pk else None)
    start = start_of(task)
    turn = Turn(task=task, user=member.user, started=now, offered=label_set(project).pack(start.answer)[0])
    Turn.objects.bulk_create(
        [turn], update_conflicts=True, unique_fields=["task", "user"], update_fields=["started", "offered"]
    )
    return start


def next_task(member: Member) -> Start | None:
    """The task that this member holds, or else a new one."""
    matcher_for(member.project)  # after a change of rules this is slow, so do it before taking any lock
    try:
        return _lease(member)
    except IntegrityError:  # their other tab leased one at the same moment
        return _lease(member)


def has_work(member: Member) -> bool:
    solo_work = member.project.solo and unlabelled(member.project).exists()
    return solo_work or _held(member).exists() or _available(member).exists()


@dataclass(frozen=True)
class Emptiness:
    code: str
    message: str


def why_empty(member: Member) -> Emptiness:
    project = member.project
    if eligible(member).exists():
        return Emptiness(
            "held_by_others", _("Others hold the remaining tasks. Any that they leave will come to you.")
        )
    if project.batches.filter(state__in=Batch.OPEN).exists():
        return Emptiness(
            "waiting_for_others", _("Your part is done for now. The rest of the batch needs other people.")
        )
    if not visible(project).exists():
        return Emptiness("no_documents", _("There are no texts yet. A lead can import some."))
    if unlabelled(project).exists():
        return Emptiness("no_batch", _("No batch is open. A lead can make one."))
    return Emptiness("finished", _("Every document is labelled."))
