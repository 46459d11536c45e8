"""Who may take which task."""

from collections import Counter
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _

from annotator.accounts.models import User
from annotator.corpus.models import Document, SpanAnswer
from annotator.projects.access import staff
from annotator.projects.models import Member, Project
from annotator.workflow.models import Batch, Task, Turn

Purpose = Task.Purpose


def _is_the_checker(member: Member) -> bool:
    """Whether the checking rests on this member. Admins may only have set the project up, so are not counted on."""
    others = member.project.members.filter(user__is_active=True).exclude(user=member.user_id)
    return set(others.values_list("role", flat=True)) - {Member.Role.ADMIN} == {Member.Role.ANNOTATOR}


def eligible(member: Member) -> QuerySet[Task]:
    """The open tasks that this member may do, whether or not someone holds them now."""
    user = member.user_id
    theirs = Task.objects.filter(document=OuterRef("document"), batch=OuterRef("batch"), holder=user)
    uninvolved = ~Exists(theirs.exclude(pk=OuterRef("pk")))
    labelling = Q(uninvolved, purpose__in=[Purpose.LABEL, Purpose.REWORK])
    anyones = Q(purpose__in=[Purpose.VERIFY, Purpose.BACKFILL], second=False)
    if not member.may("check"):
        allowed = labelling | anyones
    else:
        if not member.project.solo and _is_the_checker(member):
            labelling &= Q(second=True) | Q(batch__kind__in=Batch.DOUBLED)  # nobody could spot-check the rest
        # A lead may settle a dispute that they took part in, or two people could not run a project.
        adjudicating = Q(purpose=Purpose.ADJUDICATE) & (Q() if member.may("lead") else Q(uninvolved))
        checking = Q(purpose=Purpose.CHECK) & ~Q(based_on__author=user)
        answered = SpanAnswer.objects.filter(document=OuterRef("document"), author=user)
        checking |= Q(~Exists(answered), purpose=Purpose.VERIFY, second=True)
        allowed = labelling | anyones | adjudicating | checking
    skipped = Turn.objects.filter(task=OuterRef("pk"), user=user, skipped=True)
    tasks = Task.objects.filter(~Exists(skipped), project=member.project_id, state=Task.State.OPEN)
    return tasks.filter(Q(assignee=user) | Q(allowed, assignee=None)).exclude(
        document__split=Document.Split.HELD
    )


@dataclass(frozen=True)
class Waiting:
    purpose: Purpose
    tasks: int
    people: list[str]
    stuck: int  # tasks that no member may do


def waiting(batch: Batch) -> list[Waiting]:
    """A batch's open tasks by purpose, and who can do them."""
    open_tasks = batch.tasks.filter(state=Task.State.OPEN)
    people: dict[str, list[str]] = {purpose: [] for purpose in Purpose.values}
    stuck = open_tasks
    for member in staff(batch.project):
        theirs = eligible(member).filter(batch=batch)
        stuck = stuck.exclude(pk__in=theirs.values("pk"))
        for purpose in theirs.values_list("purpose", flat=True).distinct():
            people[purpose].append(member.user.username)
    unserved = Counter(stuck.values_list("purpose", flat=True))
    counts = open_tasks.values_list("purpose").annotate(count=Count("id")).order_by("purpose")
    return [Waiting(Purpose(purpose), count, people[purpose], unserved[purpose]) for purpose, count in counts]


def missing_people(batch: Batch) -> list[str]:
    """Who must be added before the batch can finish."""
    needs = {
        Purpose.CHECK: _("%(count)s spot checks need a checker who did not label those documents."),
        Purpose.ADJUDICATE: _("%(count)s disputes need a lead."),
    }
    annotator = _("%(count)s tasks need one more annotator.")
    return [
        needs.get(group.purpose, annotator) % {"count": group.stuck}
        for group in waiting(batch)
        if group.stuck
    ]


def release_tasks(*, project: Project, user: User) -> None:
    """Let others have what was held by or kept for someone who has left."""
    open_tasks = project.tasks.filter(state=Task.State.OPEN)
    open_tasks.filter(holder=user).update(holder=None, lease_ends=None)
    open_tasks.filter(assignee=user).update(assignee=None)
