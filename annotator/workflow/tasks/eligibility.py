"""Who may take which task, by each purpose's rules; and whom a batch is waiting for."""

from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import reduce
from operator import or_
from typing import Any

from django.db.models import Case, Count, Exists, OuterRef, Q, QuerySet, Subquery, Value, When
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.projects.access import staff
from annotator.projects.models import Member, Permission, Project
from annotator.web.prepared import first, prepared
from annotator.workflow.models import Assignment, Batch, Qualification, Task
from annotator.workflow.purposes import PURPOSES
from annotator.workflow.tasks.states import cancel_tasks, end_leases


@prepared
def _profile(is_member: bool, checks: bool, lock: bool, *, project: int, user: int) -> QuerySet[Any, Any]:
    """One query, since the annotator's loop makes it. A site admin has no row of their own."""
    queue = Task.objects.filter(project=project, state=Task.State.OPEN).order_by("priority", "id")
    facts: dict[str, Any] = {"head": Subquery(queue.values("priority")[:1])}
    if checks:
        others = Member.objects.filter(project=project, user__is_active=True).exclude(user=user)
        facts["annotators"] = Exists(others.filter(role=Member.Role.ANNOTATOR))
        # Admins may only have set the project up, so are not counted on.
        facts["checkers"] = Exists(others.filter(role__in=[Member.Role.CHECKER, Member.Role.LEAD]))
    else:
        facts["qualification"] = Subquery(
            Qualification.objects.filter(project=project, user=user).values("state")
        )
    if not is_member:
        return Project.objects.filter(pk=project).values(role=Value(Member.Role.ADMIN.value), **facts)
    rows = Member.objects.filter(project=project, user=user)
    return (rows.select_for_update(no_key=True) if lock else rows).values("role", **facts)


@dataclass(frozen=True)
class Eligibility:
    """What decides, beside their own past work, which tasks a member may do."""

    permissions: tuple[Permission, ...]  # none: they have left, or did not qualify
    solo: bool
    only_checker: bool = False
    blind_too: bool = True  # False: only tasks that are not blind are asked about, which is much cheaper
    # These do not shape the queue's query.
    qualification: str = field(default="", compare=False)
    head_priority: int | None = field(default=None, compare=False)  # of the first open task, if there is any

    @classmethod
    def of(cls, member: Member, *, lock: bool = False) -> "Eligibility":
        """Read it as it is now. With `lock`, their role stays so until the transaction ends."""
        solo, checks = member.project.solo, member.may("check")
        row = first(_profile(bool(member.pk), checks, lock, project=member.project_id, user=member.user_id))
        if row is None or not member.user.is_active:
            return cls((), solo)
        if row["role"] != member.role:  # it has just been changed
            return cls.of(
                Member(pk=member.pk, project=member.project, user=member.user, role=row["role"]), lock=lock
            )
        qualification = row.get("qualification") or ""
        permissions = () if qualification == Qualification.State.FAILED else member.permissions
        only_checker = checks and not solo and row["annotators"] and not row["checkers"]
        return cls(permissions, solo, only_checker, qualification=qualification, head_priority=row["head"])

    @property
    def leads(self) -> bool:
        return "lead" in self.permissions


def _any_of(conditions: Iterable[Q]) -> Q:
    return reduce(or_, conditions, Q(pk__in=[]))


def _not_skipped(user: int) -> Q:
    return Q(~Exists(Assignment.objects.filter(task=OuterRef("pk"), user=user, skipped=True)))


def fair_to(tasks: QuerySet[Task], member: Member, *, by_name: bool = True) -> QuerySet[Task]:
    """Keep those that a member is independent enough for, and whose role allows it if a lead names them."""
    who = Eligibility.of(member)
    return tasks.filter(
        _any_of(
            Q(purpose=code) & PURPOSES[code].fair_to(who, member.user_id)
            for code in set(tasks.values_list("purpose", flat=True).distinct())
            if (PURPOSES[code].assignable_to if by_name else PURPOSES[code].permission) in who.permissions
        )
    )


def counted_on(project: Project) -> list[Member]:
    """List those whom a draw may rely on. Admins may only have set the project up, so count only where needed."""
    everyone = staff(project)
    others = [member for member in everyone if not member.may("admin")]
    return others if len(others) > 1 and any(member.may("check") for member in others) else everyone


def fair_to_someone(project: Project, tasks: QuerySet[Task]) -> set[int]:
    """Find among these the tasks that someone who can be counted on could fairly take."""
    found: set[int] = set()
    count = tasks.count()
    for member in counted_on(project):
        if len(found) < count:
            found.update(fair_to(tasks, member, by_name=False).values_list("pk", flat=True))
    return found


def assignable(tasks: QuerySet[Task], member: Member) -> QuerySet[Task]:
    """Keep those that a lead may give to this member."""
    return fair_to(tasks, member).filter(_not_skipped(member.user_id))


def open_to(who: Eligibility, project: int, user: int, purposes: Iterable[str] = PURPOSES) -> QuerySet[Task]:
    """Select the open tasks that a person may do, whether or not someone holds them now."""
    conditions = []
    for code in purposes:
        purpose = PURPOSES[code]
        if purpose.assignable_to in who.permissions:
            theirs = Q(assignee=user)
            if (
                purpose.permission in who.permissions
                and (offered := purpose.offered_to(who, project, user)) is not None
            ):
                theirs |= Q(offered, assignee=None)
            conditions.append(Q(purpose=code) & theirs & purpose.fair_to(who, user))
    # As one value, or PostgreSQL turns each subquery into a join, and spends longer planning than reading.
    allowed = Case(When(_any_of(conditions) & _not_skipped(user), then=True), default=False)
    tasks = Task.objects.filter(allowed, project=project, state=Task.State.OPEN)
    return tasks.exclude(document__split=Document.Split.HELD)


def eligible(member: Member) -> QuerySet[Task]:
    """Select the open tasks that a member may do."""
    return open_to(Eligibility.of(member), member.project_id, member.user_id)


@dataclass(frozen=True)
class Waiting:
    """A batch's open tasks of one purpose, and who can do them."""

    title: str
    tasks: int
    people: list[str]


def stuck_tasks(batch: Batch) -> QuerySet[Task]:
    """Select a batch's open tasks that no member may do."""
    stuck = batch.tasks.filter(state=Task.State.OPEN)
    for member in staff(batch.project):
        stuck = stuck.exclude(pk__in=eligible(member).filter(batch=batch).values("pk"))
    return stuck


def waiting(batch: Batch) -> list[Waiting]:
    """Group a batch's open tasks by purpose."""
    can_do = {
        each.user.username: set(
            eligible(each).filter(batch=batch).values_list("purpose", flat=True).distinct()
        )
        for each in staff(batch.project)
    }
    counts = batch.tasks.filter(state=Task.State.OPEN).values_list("purpose").annotate(count=Count("id"))
    return [
        Waiting(
            str(Task.Purpose(code).label), count, [name for name, codes in can_do.items() if code in codes]
        )
        for code, count in counts.order_by("purpose")
    ]


def missing_people(batch: Batch) -> list[str]:
    """Say who must be added, or must act, before the batch can finish."""
    if batch.exhausted and batch.is_open:
        return [
            gettext(
                "It has not passed, and nothing is left that a new round could check. A lead must override or cancel it."
            )
        ]
    needs = Counter(PURPOSES[code].need for code in stuck_tasks(batch).values_list("purpose", flat=True))
    if not batch.project.solo and (parked := batch.tasks.filter(state=Task.State.PARKED).count()):
        needs[_("%(count)s tasks were skipped or have a question, and need a lead.")] = parked
    return [gettext(message) % {"count": count} for message, count in needs.items()]


def project_needs(project: Project) -> list[str]:
    """Say the same for each of a project's open batches."""
    batches = project.batches.filter(state__in=Batch.OPEN).order_by("id")
    return [f"{batch}: {need}" for batch in batches for need in missing_people(batch)]


def release_tasks(member: Member) -> None:
    """Let others have the tasks that someone can no longer do, having left or been given another role."""
    lost = member.project.tasks.filter(state=Task.State.OPEN).exclude(pk__in=eligible(member).values("pk"))
    end_leases(lost.filter(holder=member.user_id))
    kept = lost.filter(assignee=member.user_id)
    cancel_tasks(kept.filter(purpose=Task.Purpose.KNOWN))
    kept.exclude(purpose=Task.Purpose.QUALIFY).update(assignee=None)  # that one waits for their return
