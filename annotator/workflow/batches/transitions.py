"""A batch's state machine: labelling → checking → accepted, or → returned → checking.

A batch moves when it has no open task left, or when a lead cancels or overrides it. Nothing else changes its state.
"""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.web.prepared import prepared
from annotator.workflow.batches import rounds
from annotator.workflow.batches.gates import (
    agreement_counts,
    agreement_too_low,
    failed_gates,
    round_counts,
    round_tasks,
)
from annotator.workflow.batches.rounds import documents_of, unchecked
from annotator.workflow.models import Batch, Task, Verdict

State, Status = Batch.State, Document.Status


def _move(batch: Batch, state: str, actor: User | None = None) -> None:
    batch.state = state
    batch.closed = None if batch.is_open else timezone.now()
    batch.save()
    audit.record(batch.project, actor, f"batch.{state}", batch=batch.pk, number=batch.number, kind=batch.kind)


def _start_checking(batch: Batch) -> None:
    if batch.kind not in Batch.DOUBLED and agreement_too_low(batch, agreement_counts(batch)):
        rounds.draw_second_opinions(batch)
    rounds.fill_sample(batch)
    _move(batch, State.CHECKING)


def _send_back(batch: Batch) -> None:
    batch.exhausted = not unchecked(batch).exists()
    if not batch.exhausted:
        batch.round += 1
        rounds.draw_rework(batch)
        rounds.draw_second_opinions(batch)
    _move(batch, State.RETURNED)


def _judge(batch: Batch) -> None:
    counts = round_counts(batch)
    if batch.round > 1 and not (counts["spot_check"]["checked"] or counts["agreement"]["documents"]):
        batch.exhausted = True  # its reworked documents were all withdrawn, and an empty round proves nothing
        _move(batch, State.RETURNED)
        return
    failed = failed_gates(batch, counts)
    Verdict.objects.create(batch=batch, round=batch.round, counts=counts, failed=failed)
    if failed:
        _send_back(batch)
    else:
        rounds.raise_disputes(batch)


def _accept(batch: Batch, review: str = Document.Review.BATCH, actor: User | None = None) -> None:
    if batch.gated:  # otherwise each submit was final already
        documents_of(batch).exclude(final=None).update(status=Status.ACCEPTED, review=review)
    _move(batch, State.ACCEPTED, actor)


def _step(batch: Batch) -> None:
    if not documents_of(batch).exists():
        _move(batch, State.CANCELLED)
    elif not batch.gated:
        _accept(batch)
    elif batch.state != State.CHECKING:
        _start_checking(batch)
    elif batch.verdicts.filter(round=batch.round).exists():
        _accept(batch)
    elif not rounds.fill_sample(batch):
        _judge(batch)


def locked(batch_id: int) -> Batch:
    """Inside a transaction: the batch as it is now, which nobody else can move meanwhile."""
    return (
        Batch.objects.select_for_update(no_key=True, of=["self"]).select_related("project").get(pk=batch_id)
    )


def locked_open(batch: Batch, member: Member) -> Batch:
    """For a lead who steps in."""
    require(member, "admin" if batch.kind == Batch.Kind.GOLD else "lead")
    batch = locked(batch.pk)
    if not batch.is_open:
        raise Conflict("batch_closed", _("This batch has ended, so it cannot be changed."))
    return batch


@prepared
def _unfinished(*, batch: int) -> QuerySet[Task, Any]:
    # In the index's order, or PostgreSQL may read the table from its start.
    return Task.objects.filter(batch=batch, state__in=Task.UNFINISHED).order_by("state").values("state")[:1]


def _busy(batch_id: int) -> bool:
    return bool(_unfinished(batch=batch_id))


def advance(batch_id: int) -> None:
    """Call it after the submit has committed, or two last submits would each wait for the other."""
    if _busy(batch_id):
        return
    with transaction.atomic():
        batch = locked(batch_id)
        while batch.is_open and not batch.exhausted and not _busy(batch_id):
            _step(batch)


def advance_idle_batches() -> None:
    """For a server that died between a batch's last submit and its move."""
    busy = Task.objects.filter(batch=OuterRef("pk"), state__in=Task.UNFINISHED)
    idle = Batch.objects.filter(~Exists(busy), state__in=Batch.OPEN, exhausted=False)
    for batch_id in idle.values_list("pk", flat=True):
        advance(batch_id)


def cancel_tasks(tasks: QuerySet[Task]) -> None:
    tasks.filter(state__in=Task.UNFINISHED).update(state=Task.State.CANCELLED, holder=None, lease_ends=None)


def _release_imported(batch: Batch) -> None:
    """What a cancelled batch of imported work held, unless the next batch or an adjudication will take it."""
    held, spot_check = documents_of(batch).filter(status=Status.SUBMITTED), batch.kind == Batch.Kind.IMPORTED
    if spot_check and not any(verdict.failed for verdict in batch.verdicts.all()):
        held.update(status=Status.ACCEPTED, review=Document.Review.IMPORTED)
    elif batch.project.solo:  # no next batch comes: a person's work is final, and the rest is queued
        held.filter(final__author__isnull=False).update(status=Status.ACCEPTED, review=Document.Review.NONE)
        doubted = held.order_by("id").values_list("pk", "final") if spot_check else ()
        tasks = (Task(project=batch.project, document_id=pk, based_on_id=final) for pk, final in doubted)
        Task.objects.bulk_create(tasks, batch_size=500)


@transaction.atomic
def cancel(batch: Batch, *, member: Member) -> Batch:
    """Untouched documents go back to the pool. Submitted work is kept, and the next batch takes it over."""
    batch = locked_open(batch, member)
    documents_of(batch).filter(status=Status.QUEUED).update(status=Status.UNLABELLED)
    if batch.kind in (Batch.Kind.IMPORTED, Batch.Kind.OPINIONS):
        _release_imported(batch)
    cancel_tasks(batch.tasks.all())
    _move(batch, State.CANCELLED, member.user)
    return batch


@transaction.atomic
def override(batch: Batch, *, member: Member, reason: str) -> Batch:
    """Accept a batch that was returned, as its documents stand. Reports and exports say so."""
    batch = locked_open(batch, member)
    if batch.round == 1 and batch.state != State.RETURNED:
        raise Conflict("not_returned", _("Only a batch that was returned can be accepted by override."))
    if not reason.strip():
        raise Conflict("no_reason", _("Give a reason.")).at(field="reason")
    cancel_tasks(round_tasks(batch))
    batch.overrider, batch.override_reason = member.user, reason
    audit.record(batch.project, member.user, "batch.overridden", batch=batch.pk, reason=reason)
    _accept(batch, Document.Review.OVERRIDE, member.user)
    return batch


def withdraw_near_gold_tasks(project: Project) -> None:
    """Take out of the queue what has turned out to be close to a gold document."""
    held = Document.objects.filter(project=project, split=Document.Split.HELD)
    waiting = project.tasks.filter(state__in=Task.UNFINISHED, document__split=Document.Split.HELD)
    batches = set(waiting.exclude(batch=None).values_list("batch", flat=True))
    cancel_tasks(waiting)
    held.filter(status=Status.QUEUED).update(status=Status.UNLABELLED)
    for batch_id in sorted(batches):
        advance(batch_id)
