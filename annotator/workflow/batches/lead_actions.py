"""What a lead may change in an open batch without touching its verdict."""

from collections.abc import Sequence
from datetime import date

from django.db import transaction
from django.db.models import F, Q
from django.utils.translation import gettext_noop as _

from annotator.projects import audit
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.batches import transitions
from annotator.workflow.batches.gates import over_the_bar, round_tasks
from annotator.workflow.models import Batch, Task
from annotator.workflow.tasks.eligibility import assignable, members_named, stuck_tasks


@transaction.atomic
def set_due(batch: Batch, *, member: Member, due: date | None) -> None:
    Batch.objects.filter(pk=transitions.locked_open(batch, member).pk).update(due=due)


@transaction.atomic
def reassign(batch: Batch, *, member: Member, to: str = "", away_from: str = "") -> int:
    """Give one person's open tasks, or else the first opinions and whatever nobody can do, to another or to anyone."""
    batch = transitions.locked_open(batch, member)
    tasks = batch.tasks.filter(state=Task.State.OPEN)
    if away_from:
        tasks = tasks.filter(assignee__username=away_from)
    else:
        stuck = list(stuck_tasks(batch).values_list("pk", flat=True))
        tasks = tasks.filter(Q(pk__in=stuck) if stuck else Q(purpose__in=Task.OPINIONS, second=False))
    heir = members_named(batch.project, [to], "to")[0] if to else None
    if heir:  # one opinion on a document for one person
        one_each = {document: pk for pk, document in assignable(tasks, heir).values_list("pk", "document")}
        tasks = batch.tasks.filter(pk__in=one_each.values())
    else:
        Batch.objects.filter(pk=batch.pk).update(experts_only=False)
    moved = tasks.update(assignee=heir and heir.user, holder=None, lease_ends=None)
    if not moved:
        message = _("No task was moved: none is open, or that person has already worked on those documents.")
        raise Conflict("nothing_to_reassign", message).at(field="to")
    audit.record(batch.project, member.user, "batch.reassigned", batch=batch.pk, to=to, tasks=moved)
    return moved


def authors_at_fault(batch: Batch) -> list[str]:
    """Those whose own error rate was over the bar in the round that returned the batch."""
    verdict = batch.verdicts.order_by("round").last()
    authors = verdict.counts["spot_check"]["authors"] if verdict else []
    return [each["author"] for each in authors if over_the_bar(batch, each)]


def confine_rework(batch: Batch, *, member: Member, authors: Sequence[str]) -> int:
    """The others' work stands as it is for the new round, whose sample still covers it. Returns how much."""
    with transaction.atomic():
        batch = transitions.locked_open(batch, member)
        rework = round_tasks(batch).filter(purpose=Task.Purpose.REWORK)
        if (
            batch.state != Batch.State.RETURNED
            or not rework.filter(based_on__author__username__in=authors).exists()
        ):
            message = _("Name at least one author who has rework in this batch.")
            raise Conflict("no_rework", message).at(field="authors")
        others = rework.filter(state=Task.State.OPEN).exclude(based_on__author__username__in=authors)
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
