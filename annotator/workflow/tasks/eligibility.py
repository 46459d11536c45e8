"""Who may take which task, by each purpose's rules; and whom a batch is waiting for."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import reduce
from itertools import islice
from operator import or_
from typing import Any

from django.db.models import (
    BigIntegerField,
    Case,
    Count,
    Exists,
    OuterRef,
    Q,
    QuerySet,
    Subquery,
    Value,
    When,
)
from django.db.models.expressions import RawSQL
from django.utils.translation import gettext, ngettext

from annotator.corpus.models import Document
from annotator.projects.access import staff
from annotator.projects.models import Member, Permission, Project
from annotator.web.prepared import first, prepared
from annotator.workflow.models import Assignment, Batch, Qualification, Task
from annotator.workflow.purposes import PURPOSES
from annotator.workflow.tasks.states import cancel_tasks, end_leases

# Admins may only have set the project up, so are not counted on.
_CHECKERS = (Member.Role.CHECKER, Member.Role.LEAD)
NAMED = 8  # people who are named as able to do a batch's tasks
# In place of a user: each task's own assignee, from within any subquery. Such a query cannot itself be nested.
_ASSIGNEE: Any = RawSQL('"workflow_task"."assignee_id"', (), BigIntegerField())


@prepared
def _profile(is_member: bool, checks: bool, lock: bool, *, project: int, user: int) -> QuerySet[Any, Any]:
    """One query, since the annotator's loop makes it. A site admin has no row of their own."""
    queue = Task.objects.filter(project=project, state=Task.State.OPEN).order_by("priority", "id")
    facts: dict[str, Any] = {"head": Subquery(queue.values("priority")[:1])}
    if checks:
        others = Member.objects.filter(project=project, user__is_active=True).exclude(user=user)
        facts["annotators"] = Exists(others.filter(role=Member.Role.ANNOTATOR))
        facts["checkers"] = Exists(others.filter(role__in=_CHECKERS))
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
    def of(cls, member: Member, *, lock: bool = False) -> Eligibility:
        """Read it as it is now. With `lock`, their role stays so until the transaction ends."""
        solo, checks = member.project.solo, member.may("check")
        row = first(_profile(bool(member.pk), checks, lock, project=member.project_id, user=member.user_id))
        if row is None or not member.user.is_active:
            return cls((), solo)
        if row["role"] != member.role:  # it has just been changed
            return cls.of(
                Member(pk=member.pk, project=member.project, user=member.user, role=row["role"]), lock=lock
            )
        return cls._from_facts(member, row)

    @classmethod
    def of_staff(cls, project: Project) -> dict[Member, Eligibility]:
        """Read it for every active member at once."""
        members = staff(project)
        roles = Counter(member.role for member in members)
        qualifications = dict(project.qualifications.values_list("user", "state"))

        def facts(member: Member) -> dict[str, Any]:
            if not member.may("check"):
                return {"qualification": qualifications.get(member.user_id)}
            checkers = sum(roles[role] - (role == member.role) for role in _CHECKERS)
            return {"annotators": roles[Member.Role.ANNOTATOR] > 0, "checkers": checkers > 0}

        return {member: cls._from_facts(member, facts(member)) for member in members}

    @classmethod
    def _from_facts(cls, member: Member, facts: dict[str, Any]) -> Eligibility:
        solo, qualification = member.project.solo, facts.get("qualification") or ""
        permissions = () if qualification == Qualification.State.FAILED else member.permissions
        only_checker = member.may("check") and not solo and facts["annotators"] and not facts["checkers"]
        return cls(
            permissions, solo, only_checker, qualification=qualification, head_priority=facts.get("head")
        )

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
    more: bool  # others can do them too


def _doable(
    who: Eligibility, project: Project, user: int, tasks: QuerySet[Task], purposes: Iterable[str]
) -> set[int]:
    return set((open_to(who, project.pk, user, purposes) & tasks).values_list("pk", flat=True))


def _stuck(project: Project, tasks: QuerySet[Task]) -> dict[int, tuple[int, str]]:
    """Find among these the open tasks that no member may do, each with its batch and purpose.

    Tasks that are kept for someone take one query for each kind of member. The others are offered to one
    member after another until none is left, which is soon unless some are stuck.
    """
    tasks = tasks.filter(state=Task.State.OPEN)
    rows: dict[int, Any] = {
        row[0]: row[1:] for row in tasks.values_list("pk", "batch", "purpose", "assignee")
    }
    everyone = Eligibility.of_staff(project) if rows else {}
    alike = defaultdict(list)
    for member, who in everyone.items():
        alike[who].append(member.user_id)
    kept = {(assignee, purpose) for _batch, purpose, assignee in rows.values() if assignee}
    left = set(rows)
    for who, users in alike.items():
        if purposes := {purpose for assignee, purpose in kept if assignee in users}:
            left -= _doable(who, project, _ASSIGNEE, tasks.filter(assignee__in=users), purposes)
    free = {pk for pk in left if rows[pk][2] is None}
    left -= free
    for member, who in everyone.items():
        wanted = {rows[pk][1] for pk in free}
        if purposes := {code for code in wanted if PURPOSES[code].permission in who.permissions}:
            some = Task.objects.filter(pk__in=free) if len(free) < 900 else tasks.filter(assignee=None)
            free -= _doable(who, project, member.user_id, some, purposes)
    return {pk: (rows[pk][0], rows[pk][1]) for pk in sorted(left | free)}


def stuck_tasks(batch: Batch) -> QuerySet[Task]:
    """Select a batch's open tasks that no member may do."""
    return batch.tasks.filter(pk__in=_stuck(batch.project, Task.objects.filter(batch=batch)))


def waiting(batch: Batch) -> list[Waiting]:
    """Group a batch's open tasks by purpose."""
    tasks = Task.objects.filter(batch=batch, state=Task.State.OPEN)
    assignees: defaultdict[str, Counter[int | None]] = defaultdict(Counter)
    for code, assignee, count in tasks.values_list("purpose", "assignee").annotate(count=Count("id")):
        assignees[code][assignee] = count
    everyone = Eligibility.of_staff(batch.project) if assignees else {}

    def able(code: str) -> Iterator[str]:
        for member, who in everyone.items():
            offered = None in assignees[code] and PURPOSES[code].permission in who.permissions
            asked = offered or member.user_id in assignees[code]
            if asked and (open_to(who, batch.project_id, member.user_id, [code]) & tasks).exists():
                yield member.user.username

    groups = []
    for code, counts in sorted(assignees.items()):
        names = list(islice(able(code), NAMED + 1))
        groups.append(
            Waiting(str(Task.Purpose(code).label), counts.total(), names[:NAMED], len(names) > NAMED)
        )
    return groups


def needs_by_batch(project: Project, batches: Sequence[Batch]) -> dict[int, list[str]]:
    """Say, by each batch's id, who must be added or must act before it can finish."""
    tasks = Task.objects.filter(batch__in=[batch.pk for batch in batches if batch.is_open])
    stuck: defaultdict[int, Counter[str]] = defaultdict(Counter)
    for pk, code in _stuck(project, tasks).values():
        stuck[pk][code] += 1
    parked = dict(tasks.filter(state=Task.State.PARKED).values_list("batch").annotate(Count("id")))
    needs = {}
    for batch in batches:
        needs[batch.pk] = [PURPOSES[code].need % {"count": count} for code, count in stuck[batch.pk].items()]
        if not project.solo and (count := parked.get(batch.pk)):
            message = ngettext(
                "%(count)s task was skipped or has a question, and needs a lead.",
                "%(count)s tasks were skipped or have a question, and need a lead.",
                count,
            )
            needs[batch.pk].append(message % {"count": count})
        if batch.exhausted and batch.is_open:
            needs[batch.pk] = [
                gettext(
                    "It has not passed, and nothing is left that a new round could check. A lead must override or cancel it."
                )
            ]
    return needs


def missing_people(batch: Batch) -> list[str]:
    """Say the same for one batch."""
    return needs_by_batch(batch.project, [batch])[batch.pk]


def project_needs(project: Project) -> list[str]:
    """Say the same for each of a project's open batches."""
    batches = list(project.batches.filter(state__in=Batch.OPEN).order_by("id").defer("settings"))
    needs = needs_by_batch(project, batches)
    return [f"{batch}: {need}" for batch in batches for need in needs[batch.pk]]


def release_tasks(member: Member) -> None:
    """Let others have the tasks that someone can no longer do, having left or been given another role."""
    lost = member.project.tasks.filter(state=Task.State.OPEN).exclude(pk__in=eligible(member).values("pk"))
    end_leases(lost.filter(holder=member.user_id))
    kept = lost.filter(assignee=member.user_id)
    cancel_tasks(kept.filter(purpose=Task.Purpose.KNOWN))
    kept.exclude(purpose=Task.Purpose.QUALIFY).update(assignee=None)  # that one waits for their return
