"""A batch's state machine: labelling → checking → accepted, or → returned → checking.

A batch moves when it has no open task left. Nothing else changes its state.
"""

import math
import random
from collections.abc import Sequence
from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.projects import audit
from annotator.projects.access import require, staff
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.gates import (
    agreement_counts,
    agreement_too_low,
    failed_gates,
    round_counts,
    round_tasks,
)
from annotator.workflow.models import Batch, Task, Verdict
from annotator.workflow.opinions import opinions
from extraction.quality.agreement import agree

Purpose, State, Status = Task.Purpose, Batch.State, Document.Status


def _share(share: float, size: int) -> int:
    return math.ceil(round(share * size, 6))  # 0.1 * 30 is a hair over 3


def _draw(rows: Sequence[Any], count: int) -> list[Any]:
    return random.sample(rows, min(count, len(rows)))


def _task(batch: Batch, document_id: int, **details: Any) -> Task:
    details.setdefault("priority", Task.Priority.FINISHING)
    return Task(
        project_id=batch.project_id, batch=batch, round=batch.round, document_id=document_id, **details
    )


def _documents(batch: Batch) -> QuerySet[Document]:
    return Document.objects.filter(pk__in=batch.tasks.values("document")).exclude(split=Document.Split.HELD)


def _unchecked(batch: Batch) -> QuerySet[Document]:
    """A checked document carries its checker's corrections; checking it again would flatter the batch."""
    checks = batch.tasks.filter(purpose=Purpose.CHECK).values("document")
    return _documents(batch).exclude(pk__in=checks)


def _move(batch: Batch, state: str, actor: User | None = None) -> None:
    batch.state = state
    batch.closed = None if batch.is_open else timezone.now()
    batch.save(update_fields=["state", "round", "closed"])
    audit.record(batch.project, actor, f"batch.{state}", batch=batch.pk, number=batch.number, kind=batch.kind)


def draw_second_opinions(batch: Batch) -> None:
    """From the documents that only their author has worked on, so that anyone else is blind."""
    seen = batch.tasks.filter(second=True).values("document")
    fresh = list(_unchecked(batch).exclude(pk__in=seen).order_by("id").values_list("pk", flat=True))
    count = (
        batch.size if batch.kind in Batch.DOUBLED else _share(batch.options.second_opinion_share, batch.size)
    )
    reasons = dict(
        batch.tasks.filter(round=1, second=False, purpose=Purpose.LABEL).values_list("document", "reason")
    )
    Task.objects.bulk_create(
        _task(batch, pk, second=True, priority=Task.Priority.SECOND_OPINION, reason=reasons[pk])
        for pk in sorted(_draw(fresh, count))
    )


def _start_checking(batch: Batch) -> None:
    """Draws the round's sample, once."""
    if batch.kind not in Batch.DOUBLED:
        if agreement_too_low(batch, agreement_counts(batch)):
            draw_second_opinions(batch)
        doubled = round_tasks(batch).filter(second=True).values("document")
        single = list(_unchecked(batch).exclude(pk__in=doubled).order_by("id").values_list("pk", "final"))
        size = max(_share(batch.options.spot_check_share, batch.size), batch.options.spot_check_min)
        Task.objects.bulk_create(
            _task(batch, pk, purpose=Purpose.CHECK, based_on_id=final) for pk, final in _draw(single, size)
        )
    _move(batch, State.CHECKING)


def _send_back(batch: Batch) -> None:
    batch.round += 1
    present = {member.user_id for member in staff(batch.project)}
    Task.objects.bulk_create(
        _task(
            batch,
            pk,
            purpose=Purpose.REWORK,
            based_on_id=final,
            assignee_id=author if author in present else None,
        )
        for pk, final, author in _unchecked(batch).order_by("id").values_list("pk", "final", "final__author")
    )
    draw_second_opinions(batch)
    _move(batch, State.RETURNED)


def _judge(batch: Batch) -> None:
    counts = round_counts(batch)
    verdict = Verdict.objects.create(
        batch=batch, round=batch.round, counts=counts, failed=failed_gates(batch, counts)
    )
    if verdict.failed:
        _send_back(batch)
        return
    shared = opinions(batch.project, round_tasks(batch).exclude(document__split=Document.Split.HELD))
    disputed = [
        key[2] for key, (first, *others) in shared.items() if not all(agree(first, other) for other in others)
    ]
    Task.objects.bulk_create(_task(batch, pk, purpose=Purpose.ADJUDICATE) for pk in disputed)


def _accept(batch: Batch) -> None:
    if not batch.project.solo:  # there, each submit was final already
        _documents(batch).update(status=Status.ACCEPTED, review=Document.Review.BATCH)
    _move(batch, State.ACCEPTED)


def _step(batch: Batch) -> None:
    if batch.project.solo:
        _accept(batch)
    elif batch.state != State.CHECKING:
        _start_checking(batch)
    elif not batch.verdicts.filter(round=batch.round).exists():
        _judge(batch)
    else:
        _accept(batch)


def locked(batch_id: int) -> Batch:
    """Inside a transaction: the batch as it is now, which nobody else can move meanwhile."""
    return (
        Batch.objects.select_for_update(no_key=True, of=["self"]).select_related("project").get(pk=batch_id)
    )


def _busy(batch_id: int) -> bool:
    return Task.objects.filter(batch=batch_id, state__in=Task.UNFINISHED).exists()


def advance(batch_id: int) -> None:
    """Call it after the submit has committed, or two last submits would each wait for the other."""
    if _busy(batch_id):
        return
    with transaction.atomic():
        batch = locked(batch_id)
        while batch.is_open and not _busy(batch_id):
            _step(batch)


def advance_idle_batches() -> None:
    """For a server that died between a batch's last submit and its move."""
    busy = Task.objects.filter(batch=OuterRef("pk"), state__in=Task.UNFINISHED)
    for batch_id in Batch.objects.filter(~Exists(busy), state__in=Batch.OPEN).values_list("pk", flat=True):
        advance(batch_id)


def _cancel_tasks(tasks: QuerySet[Task]) -> None:
    tasks.filter(state__in=Task.UNFINISHED).update(state=Task.State.CANCELLED, holder=None, lease_ends=None)


@transaction.atomic
def cancel(batch: Batch, *, member: Member) -> Batch:
    """Untouched documents go back to the pool. Submitted work is kept, and the next batch takes it over."""
    require(member, "admin" if batch.kind == Batch.Kind.GOLD else "lead")
    batch = locked(batch.pk)
    if not batch.is_open:
        raise Conflict("batch_closed", _("This batch has ended, so it cannot be cancelled."))
    _cancel_tasks(batch.tasks.all())
    _documents(batch).filter(status=Status.QUEUED).update(status=Status.UNLABELLED)
    _move(batch, State.CANCELLED, member.user)
    return batch


def withdraw_gold_copies(project: Project) -> None:
    """Take out of the queue what has turned out to be a copy of a gold document."""
    _cancel_tasks(project.tasks.filter(document__split=Document.Split.HELD))
