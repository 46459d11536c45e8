"""What a lead may do to an open batch."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.db.models import Exists, F, OuterRef, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.splits import assign
from annotator.corpus.splits.hold_out import release_near_duplicates
from annotator.projects import audit
from annotator.projects.access import members_named, require, staff
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.batches import transitions
from annotator.workflow.batches.document_rounds import DocumentRounds
from annotator.workflow.batches.gates import over_the_bar
from annotator.workflow.batches.imported import open_disputes
from annotator.workflow.batches.machine_rounds import MachineRounds
from annotator.workflow.batches.near_gold import screen_soon
from annotator.workflow.batches.opinions import disputed
from annotator.workflow.models import Assignment, Batch, Task
from annotator.workflow.tasks.eligibility import assignable, missing_people, stuck_tasks

REASSIGNABLE = ("stuck", "first_opinions")


def _locked_open(batch: Batch, member: Member) -> Batch:
    require(member, "admin" if batch.kind == Batch.Kind.GOLD else "lead").project.lock()
    batch = Batch.locked(batch.pk)
    if not batch.is_open:
        raise Conflict("batch_closed", _("This batch has ended, so it cannot be changed."))
    return batch


def cancel(batch: Batch, *, member: Member) -> None:
    """Cancel a batch. Gold documents that nobody has seen go back to the pool, with their near-duplicates."""
    with transaction.atomic():
        batch = _locked_open(batch, member)
        transitions.cancel(batch, member.user)
        seen = Assignment.objects.filter(task__document=OuterRef("pk"))
        documents = Document.objects.filter(~Exists(seen), pk__in=batch.tasks.values("document"), final=None)
        freed = batch.kind == Batch.Kind.GOLD and assign.unmake_gold(documents)
    if freed:
        release_near_duplicates(batch.project)
        screen_soon(batch.project)


@transaction.atomic
def withdraw_machine_batch(batch: Batch, *, member: Member) -> Batch:
    """Take back an accepted machine batch, with any task that stands on its answers."""
    require(member, "lead").project.lock()
    batch = Batch.locked(batch.pk)
    if (batch.kind, batch.state) != (Batch.Kind.MACHINE, Batch.State.ACCEPTED):
        raise Conflict("not_withdrawable", _("Only an accepted machine batch can be withdrawn."))
    tasks = batch.project.tasks.filter(document__in=MachineRounds(batch).machine_work())
    # That batch would go on to check answers that no longer stand on anything.
    waiting = tasks.filter(state=Task.State.DONE, batch__state__in=Batch.OPEN).select_related("batch").first()
    if waiting and waiting.batch and waiting.batch.gated:
        message = _("Batch %(number)s has work that builds on these labels. Finish or cancel it first.")
        raise Conflict("in_open_batch", message, number=waiting.batch.number)
    transitions.withdraw(tasks)
    transitions.cancel(batch, member.user)
    return batch


def override(batch: Batch, *, member: Member, reason: str) -> None:
    """Accept a batch that was returned. Documents on which opinions differ go on to a batch of disputes."""
    with transaction.atomic():
        batch = _locked_open(batch, member)
        if batch.round == 1 and batch.state != Batch.State.RETURNED:
            raise Conflict("not_returned", _("Only a batch that was returned can be accepted by override."))
        if not reason.strip():
            raise Conflict("no_reason", _("Give a reason.")).at(field="reason")
        transitions.override(batch, member.user, reason)
        if disputes := disputed(batch.project, DocumentRounds(batch).documents()):
            open_disputes(member, list(disputes.values()))


@transaction.atomic
def set_due(batch: Batch, *, member: Member, due: date | None) -> None:
    """Set or clear a batch's due date."""
    Batch.objects.filter(pk=_locked_open(batch, member).pk).update(due=due)


def _to_reassign(batch: Batch, which: str, away_from: str) -> QuerySet[Task]:
    tasks = batch.tasks.filter(state=Task.State.OPEN)
    if away_from:
        return tasks.filter(assignee__username=away_from)
    if which == "stuck" or (not which and missing_people(batch)):
        return tasks.filter(pk__in=list(stuck_tasks(batch).values_list("pk", flat=True)))
    return tasks.filter(second=False).exclude(purpose__in=[*Task.CHECKS, Task.Purpose.ADJUDICATE])


@transaction.atomic
def reassign(batch: Batch, *, member: Member, to: str = "", away_from: str = "", tasks: str = "") -> int:
    """Give open tasks to one person, or to anyone. Returns how many moved.

    They are those kept for `away_from`, or else those that `tasks` names: by default the ones that nobody can do
    while the batch needs someone, and otherwise the first opinions.
    """
    batch = _locked_open(batch, member)
    moving = _to_reassign(batch, tasks, away_from)
    heir = members_named(batch.project, [to], "to")[0] if to else None
    if heir:
        fair = assignable(moving, heir)
        # One opinion on a document for one person.
        one_each = dict(fair.filter(purpose__in=Task.OPINIONS).values_list("document", "pk"))
        others = fair.exclude(purpose__in=Task.OPINIONS).values_list("pk", flat=True)
        moving = batch.tasks.filter(pk__in=[*one_each.values(), *others])
    else:
        Batch.objects.filter(pk=batch.pk).update(experts_only=False)
    moved = moving.update(assignee=heir and heir.user, holder=None, lease_ends=None)
    if not moved:
        message = _("No task was moved: none is open, or that person has already worked on those documents.")
        raise Conflict("nothing_to_reassign", message).at(field="to")
    audit.record(batch.project, member.user, "batch.reassigned", batch=batch.pk, to=to, tasks=moved)
    return moved


def authors_at_fault(batch: Batch) -> list[str]:
    """Name those whose own error rate was over the bar in the round that returned the batch."""
    verdict = batch.verdicts.order_by("round").last()
    authors = verdict.counts["spot_check"]["authors"] if verdict else []
    return [each["author"] for each in authors if over_the_bar(batch, each)]


def _rework(batch: Batch) -> QuerySet[Task]:
    return batch.round_tasks().filter(purpose=Task.Purpose.REWORK)


def authors_with_rework(batch: Batch) -> list[str]:
    """Name those whose work is still to be reworked, whether or not they are still members."""
    waiting = _rework(batch).filter(state=Task.State.OPEN, based_on__author__isnull=False)
    return sorted(set(waiting.values_list("based_on__author__username", flat=True)))


def confine_rework(batch: Batch, *, member: Member, authors: Sequence[str]) -> int:
    """Let all but these authors' work stand for the new round, whose sample still covers it. Returns how much.

    The work of someone who was over the bar and has left is never spared.
    """
    with transaction.atomic():
        batch = _locked_open(batch, member)
        rework = _rework(batch)
        if (
            batch.state != Batch.State.RETURNED
            or not rework.filter(based_on__author__username__in=authors).exists()
        ):
            message = _("Name at least one author who has rework in this batch.")
            raise Conflict("no_rework", message).at(field="authors")
        leavers = set(authors_at_fault(batch)) - {each.user.username for each in staff(batch.project)}
        others = rework.filter(state=Task.State.OPEN).exclude(
            based_on__author__username__in=[*authors, *leavers]
        )
        spared = 0
        for author in set(others.values_list("based_on__author", flat=True)):
            spared += others.filter(based_on__author=author).update(
                state=Task.State.DONE, annotation=F("based_on"), holder=author, lease_ends=None
            )
        audit.record(
            batch.project, member.user, "batch.rework_confined", batch=batch.pk, authors=list(authors)
        )
    transitions.advance(batch.pk)
    return spared
