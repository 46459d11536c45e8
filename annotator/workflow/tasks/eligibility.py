"""Who may take which task."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext as _
from django.utils.translation import gettext_noop

from annotator.accounts.models import User
from annotator.corpus.models import Document, SpanAnswer
from annotator.projects.access import staff
from annotator.projects.models import Member, Project
from annotator.web.prepared import prepared
from annotator.workflow.batches.transitions import cancel_tasks
from annotator.workflow.models import Assignment, Batch, Qualification, Task
from extraction.errors import Refused

Purpose = Task.Purpose


def members_named(project: Project, names: Sequence[str], field: str) -> list[Member]:
    known = {member.user.username: member for member in staff(project)}
    for name in names:
        if name not in known:
            message = gettext_noop("%(name)s is not a member of this project. Add them first.")
            raise Refused("not_a_member", message, name=name).at(field=field)
    return [known[name] for name in dict.fromkeys(names)]


@prepared
def _others_roles(*, project: int, user: int) -> QuerySet[Member, str]:
    others = Member.objects.filter(project=project, user__is_active=True).exclude(user=user)
    return others.values_list("role", flat=True).distinct()


@dataclass(frozen=True)
class Eligibility:
    """What decides, beside their own past work, which tasks a member may do."""

    checks: bool
    leads: bool
    only_checker: bool

    @classmethod
    def of(cls, member: Member) -> "Eligibility":
        checks, only_checker = member.may("check"), False
        if checks and not member.project.solo:
            # Admins may only have set the project up, so are not counted on.
            roles = set(_others_roles(project=member.project_id, user=member.user_id))
            only_checker = roles - {Member.Role.ADMIN} == {Member.Role.ANNOTATOR}
        return cls(checks, member.may("lead"), only_checker)


def _uninvolved(user: int) -> Q:
    """They have no other part in the document: none done, none in hand, and no opinion kept for them."""
    others = Task.objects.filter(document=OuterRef("document"), batch=OuterRef("batch")).exclude(
        pk=OuterRef("pk")
    )
    theirs = Q(holder=user) | Q(assignee=user, state=Task.State.OPEN, purpose__in=Task.OPINIONS)
    return Q(~Exists(others.filter(theirs)))


def _fair(user: int) -> Q:
    """What not even a lead's choice of person can waive: opinions are blind, and nobody checks themselves."""
    return (
        ~Q(purpose__in=[*Task.OPINIONS, Purpose.CHECK])
        | (Q(purpose__in=Task.OPINIONS) & _uninvolved(user))
        | Q(purpose=Purpose.REWORK, based_on__author=user)
        | (Q(purpose=Purpose.CHECK) & ~Q(based_on__author=user))
    )


def _not_skipped(user: int) -> Q:
    return Q(~Exists(Assignment.objects.filter(task=OuterRef("pk"), user=user, skipped=True)))


def assignable(tasks: QuerySet[Task], member: Member) -> QuerySet[Task]:
    tasks = tasks.filter(_fair(member.user_id), _not_skipped(member.user_id))
    return tasks if member.may("check") else tasks.exclude(purpose=Purpose.ADJUDICATE)


def eligible(member: Member) -> QuerySet[Task]:
    """The open tasks that this member may do, whether or not someone holds them now."""
    return open_to(Eligibility.of(member), member.project_id, member.user_id)


def open_to(standing: Eligibility, project: int, user: int) -> QuerySet[Task]:
    # Not a join: with stale statistics on batches, PostgreSQL then expects one task, and sorts the whole queue.
    batches = Batch.objects.filter(project=project)
    for_experts, doubled = batches.filter(experts_only=True), batches.filter(kind__in=Batch.DOUBLED)
    labelling = _uninvolved(user) & Q(purpose__in=Task.OPINIONS) & ~Q(batch__in=for_experts)
    anyones = Q(purpose__in=[Purpose.VERIFY, Purpose.BACKFILL], second=False)
    tasks = Task.objects.filter(_not_skipped(user), project=project, state=Task.State.OPEN)
    if not standing.checks:
        allowed = labelling | anyones
        failed = Qualification.objects.filter(project=project, user=user, state=Qualification.State.FAILED)
        tasks = tasks.filter(~Exists(failed))
    else:
        if standing.only_checker:
            labelling &= Q(second=True) | Q(batch__in=doubled)  # nobody could spot-check the rest
        # A lead may settle a dispute that they took part in, or two people could not run a project.
        adjudicating = Q(purpose=Purpose.ADJUDICATE) & (Q() if standing.leads else _uninvolved(user))
        checking = Q(purpose=Purpose.CHECK) & ~Q(based_on__author=user)
        answered = SpanAnswer.objects.filter(document=OuterRef("document"), author=user, is_check=False)
        checking |= Q(~Exists(answered), purpose=Purpose.VERIFY, second=True)
        allowed = labelling | anyones | adjudicating | checking | Q(purpose=Purpose.REVIEW)
    # Whoever assigns a task has checked that it is fair, and `_uninvolved` keeps it so.
    return tasks.filter(Q(assignee=user) | Q(allowed, assignee=None)).exclude(
        document__split=Document.Split.HELD
    )


@dataclass(frozen=True)
class Waiting:
    purpose: Purpose
    tasks: int
    people: list[str]


def stuck_tasks(batch: Batch) -> QuerySet[Task]:
    """Those that no member may do."""
    stuck = batch.tasks.filter(state=Task.State.OPEN)
    for member in staff(batch.project):
        stuck = stuck.exclude(pk__in=eligible(member).filter(batch=batch).values("pk"))
    return stuck


def waiting(batch: Batch) -> list[Waiting]:
    """A batch's open tasks by purpose, and who can do them."""
    queues = [(each.user.username, eligible(each).filter(batch=batch)) for each in staff(batch.project)]
    counts = batch.tasks.filter(state=Task.State.OPEN).values_list("purpose").annotate(count=Count("id"))
    return [
        Waiting(
            Purpose(purpose),
            count,
            [name for name, tasks in queues if tasks.filter(purpose=purpose).exists()],
        )
        for purpose, count in counts.order_by("purpose")
    ]


def missing_people(batch: Batch) -> list[str]:
    """Who must be added, or must act, before the batch can finish."""
    if batch.exhausted and batch.is_open:
        return [
            _(
                "It failed, and no unchecked document is left for a new round. A lead must override or cancel it."
            )
        ]
    needs = {
        Purpose.CHECK.value: _("%(count)s spot checks need a checker who did not label those documents."),
        Purpose.ADJUDICATE.value: _("%(count)s disputes need a lead."),
    }
    annotator = _("%(count)s tasks need one more annotator, or must be reassigned.")
    stuck = Counter(
        needs.get(purpose, annotator) for purpose in stuck_tasks(batch).values_list("purpose", flat=True)
    )
    if not batch.project.solo and (parked := batch.tasks.filter(state=Task.State.PARKED).count()):
        stuck[_("%(count)s tasks were skipped or have a question, and need a lead.")] = parked
    return [message % {"count": count} for message, count in stuck.items()]


def project_needs(project: Project) -> list[str]:
    batches = project.batches.filter(state__in=Batch.OPEN).order_by("id")
    return [f"{batch}: {need}" for batch in batches for need in missing_people(batch)]


def release_tasks(*, project: Project, user: User) -> None:
    """Let others have what was held by or kept for someone who has left."""
    open_tasks = project.tasks.filter(state=Task.State.OPEN)
    open_tasks.filter(holder=user).update(holder=None, lease_ends=None)
    cancel_tasks(open_tasks.filter(assignee=user, purpose=Purpose.KNOWN))
    open_tasks.filter(assignee=user).exclude(purpose=Purpose.QUALIFY).update(assignee=None)
