"""A batch's state machine: labelling → checking → accepted, or → returned → checking.

A machine batch is never returned: if it fails it is cancelled, and so is one that a lead withdraws once accepted.

A batch moves when it has no open task left, or when a lead cancels or overrides it. Nothing else changes its state.
"""

from typing import Any

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet
from django.utils import timezone

from annotator.accounts.models import User
from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.prepared import prepared
from annotator.workflow.batches.answer_rounds import AnswerRounds
from annotator.workflow.batches.document_rounds import DocumentRounds
from annotator.workflow.batches.gates import agreement_counts, agreement_too_low, failed_gates, round_counts
from annotator.workflow.batches.machine_rounds import MachineRounds
from annotator.workflow.batches.rounds import Rounds
from annotator.workflow.models import Batch, Task, Verdict
from annotator.workflow.tasks.states import cancel_tasks
from extraction.chunks import chunks

State = Batch.State


def rounds_of(batch: Batch) -> Rounds:
    """Give the rounds that suit a batch's kind."""
    if batch.kind == Batch.Kind.MACHINE:
        return MachineRounds(batch)
    return AnswerRounds(batch) if batch.kind in Batch.PARTIAL else DocumentRounds(batch)


def _move(batch: Batch, state: str, actor: User | None = None) -> None:
    batch.state = state
    batch.closed = None if batch.is_open else timezone.now()
    batch.save()
    audit.record(batch.project, actor, f"batch.{state}", batch=batch.pk, number=batch.number, kind=batch.kind)


def _start_checking(batch: Batch, rounds: Rounds) -> None:
    if batch.kind not in Batch.DOUBLED and agreement_too_low(batch, agreement_counts(batch)):
        rounds.draw_second_opinions()
    rounds.fill_sample()
    _move(batch, State.CHECKING)


def _send_back(batch: Batch, rounds: Rounds) -> None:
    batch.exhausted = not rounds.has_unchecked_work()
    if not batch.exhausted:
        batch.round += 1
        rounds.draw_rework()
        rounds.draw_second_opinions()
    _move(batch, State.RETURNED)


def _judge(batch: Batch, rounds: Rounds) -> None:
    counts = round_counts(batch)
    if rounds.may_be_returned and not (counts["spot_check"]["checked"] or counts["agreement"]["documents"]):
        batch.exhausted = True  # all that could be checked was withdrawn, and an empty round proves nothing
        _move(batch, State.RETURNED)
        return
    failed = failed_gates(batch, counts)
    Verdict.objects.create(batch=batch, round=batch.round, counts=counts, failed=failed)
    if failed and rounds.may_be_returned:
        _send_back(batch, rounds)
    elif failed:
        cancel(batch, None)


def _step(batch: Batch) -> None:
    rounds = rounds_of(batch)
    if not rounds.has_work():
        _move(batch, State.CANCELLED)
    elif not batch.gated:  # each submit was final already
        _move(batch, State.ACCEPTED)
    elif batch.state != State.CHECKING:
        _start_checking(batch, rounds)
    elif not batch.verdicts.filter(round=batch.round).exists():
        if not rounds.fill_sample():
            _judge(batch, rounds)
    elif not rounds.raise_disputes():
        rounds.accept(Document.Review.BATCH)
        _move(batch, State.ACCEPTED)


@prepared
def _unfinished(*, batch: int) -> QuerySet[Task, Any]:
    # In the index's order, or PostgreSQL may read the table from its start.
    return Task.objects.filter(batch=batch, state__in=Task.UNFINISHED).order_by("state").values("state")[:1]


def advance(batch_id: int) -> None:
    """Move a batch on as far as it can go.

    Call it after the submit has committed, or two last submits would each wait for the other.
    """
    if _unfinished(batch=batch_id):
        return
    with transaction.atomic():
        batch = Batch.locked(batch_id)
        while batch.is_open and not batch.exhausted and not _unfinished(batch=batch_id):
            _step(batch)


def advance_idle_batches() -> None:
    """Move on the batches of a server that died between their last submit and their move."""
    busy = Task.objects.filter(batch=OuterRef("pk"), state__in=Task.UNFINISHED)
    idle = Batch.objects.filter(~Exists(busy), state__in=Batch.OPEN, exhausted=False)
    for batch_id in idle.values_list("pk", flat=True):
        advance(batch_id)


def replace_impossible_seconds(project: Project) -> bool:
    """Free the batches that wait for second opinions which nobody is blind for. Returns whether any did."""
    waiting = project.tasks.filter(state=Task.State.OPEN, second=True, assignee=None, holder=None)
    freed = False
    for batch_id in sorted(
        set(waiting.exclude(batch__kind__in=Batch.DOUBLED).values_list("batch", flat=True))
    ):
        with transaction.atomic():
            freed |= DocumentRounds(Batch.locked(batch_id)).replace_impossible_seconds()
        advance(batch_id)
    return freed


def withdraw(tasks: QuerySet[Task]) -> None:
    """Cancel those that are unfinished, and let their batches move on without them."""
    batch_of = dict(tasks.filter(state__in=Task.UNFINISHED).values_list("pk", "batch"))
    # By id: an update that joins can get a very slow plan from stale statistics.
    for part in chunks(sorted(batch_of), 500):
        cancel_tasks(Task.objects.filter(pk__in=part))
    for batch_id in sorted(set(filter(None, batch_of.values()))):
        advance(batch_id)


def withdraw_near_gold_tasks(project: Project) -> None:
    """Take out of the queue what has turned out to be close to a gold document."""
    lifecycle.unqueue(project.documents.filter(split=Document.Split.HELD))
    withdraw(project.tasks.filter(document__split=Document.Split.HELD))


def cancel(batch: Batch, actor: User | None) -> None:
    """Cancel a locked batch: an open one, or an accepted machine batch."""
    rounds_of(batch).release()
    cancel_tasks(batch.tasks.all())
    _move(batch, State.CANCELLED, actor)


def override(batch: Batch, actor: User, reason: str) -> None:
    """Accept a locked batch that was returned, as its work stands. Reports and exports say so."""
    cancel_tasks(batch.round_tasks())
    batch.overrider, batch.override_reason = actor, reason
    audit.record(batch.project, actor, "batch.overridden", batch=batch.pk, reason=reason)
    rounds_of(batch).accept(Document.Review.OVERRIDE)
    _move(batch, State.ACCEPTED, actor)
