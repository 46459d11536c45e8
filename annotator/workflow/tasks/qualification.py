"""Tasks whose answer is known: a newcomer's qualification, and the few that are mixed into later work.

They come from adjudicated pool documents, never from dev or gold, and store no annotation.
"""

import random
from typing import Any

from django.db import transaction
from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext, gettext_noop

from annotator.corpus.models import Annotation, Document
from annotator.guidelines.models import HardCase
from annotator.guidelines.selectors import hard_cases
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.web.prepared import first, prepared
from annotator.workflow.batches.transitions import cancel_tasks
from annotator.workflow.models import Qualification, Task
from annotator.workflow.tasks.eligibility import members_named
from extraction.quality.agreement import agree, marks
from extraction.quality.scores import Tally
from extraction.records import dump_answer
from extraction.spans import Answer

Purpose, State = Task.Purpose, Qualification.State
FEWEST_CASES = 3  # fewer could not tell care from luck


def _standing(member: Member) -> QuerySet[Qualification]:
    return Qualification.objects.filter(project=member.project_id, user=member.user_id)


@prepared
def _state(*, project: int, user: int) -> QuerySet[Qualification, str]:
    return Qualification.objects.filter(project=project, user=user).values_list("state", flat=True)


def _test(member: Member) -> QuerySet[Task]:
    return Task.objects.filter(project=member.project_id, assignee=member.user_id, purpose=Purpose.QUALIFY)


def _trial(member: Member, purpose: str, document: Document, **details: Any) -> Task:
    return Task(
        project=member.project,
        document=document,
        purpose=purpose,
        based_on_id=document.final_id,
        assignee=member.user,
        priority=Task.Priority.FINISHING,
        **details,
    )


def _set_test(member: Member, attempt: int) -> str:
    """Returns where that leaves the person."""
    wanted = member.project.options.qualification_cases
    cases = list(hard_cases(member.project).select_related("document"))
    if not wanted or len(cases) < min(wanted, FEWEST_CASES):
        return State.ADMITTED
    drawn = random.sample(cases, min(wanted, len(cases)))
    Task.objects.bulk_create(_trial(member, Purpose.QUALIFY, case.document, round=attempt) for case in drawn)
    return State.TESTING


def _welcome(member: Member) -> str:
    has_worked = Task.objects.filter(project=member.project_id, holder=member.user_id).exists()
    state = State.ADMITTED if has_worked else _set_test(member, 1)
    Qualification.objects.create(project=member.project, user=member.user, state=state)
    return state


def _known_answer(member: Member) -> Task | None:
    """On a document that this person has never seen, not even in the guideline."""
    rulings = member.project.tasks.filter(
        state=Task.State.DONE, priority=Task.Priority.FINISHING, purpose=Purpose.ADJUDICATE
    )
    seen = Task.objects.filter(document=OuterRef("pk"), assignments__user=member.user_id)
    documents = Document.objects.filter(
        ~Exists(seen),
        pk__in=rulings.values("document"),
        split=Document.Split.POOL,
        status=Document.Status.ACCEPTED,
        hard_case=None,
    )
    document = documents.order_by("?").first()
    return _trial(member, Purpose.KNOWN, document) if document else None


def substitute_test_task(member: Member, task: Task | None) -> Task | None:
    """What a person gets when the queue has `task` for them. Call it in the transaction that leases."""
    if task is None or member.project.solo or member.may("check"):
        return task
    state = first(_state(project=member.project_id, user=member.user_id)) or _welcome(member)
    if state == State.TESTING:
        if question := _test(member).filter(state=Task.State.OPEN).select_related("document").first():
            return question
        state = conclude(member)  # its last questions were withdrawn
    if state == State.FAILED:
        return None
    lucky = task.purpose == Purpose.LABEL and random.random() < member.project.options.known_answer_share
    # A team that keeps no hard cases has not settled its disputes well enough to be graded on them.
    if lucky and hard_cases(member.project).exists():
        return _known_answer(member) or task
    return task


def not_qualified_message(member: Member) -> str | None:
    if member.may("check") or _state(project=member.project_id, user=member.user_id) != [State.FAILED]:
        return None
    return gettext("You did not pass the qualification. Read the guideline, then ask a lead for another try.")


def open_hard_cases(member: Member) -> QuerySet[HardCase]:
    """Without those that this person is about to be tested on."""
    coming = _test(member).filter(state=Task.State.OPEN).values("document")
    return hard_cases(member.project).exclude(document__in=coming).select_related("document__final")


def _key(task: Task) -> Annotation:
    assert task.based_on is not None
    return task.based_on


def grade(task: Task, answer: Answer, seconds: float | None) -> dict[str, Any]:
    labels = label_set(task.project)
    unknown = labels.unknown(_key(task).covered)
    found = {mark for mark in marks(answer) if mark[0].label not in unknown}
    return vars(Tally.of(found, marks(_key(task).answer(labels)))) | {"seconds": seconds}


def tally_of(tasks: QuerySet[Task]) -> Tally:
    graded = tasks.filter(state=Task.State.DONE).values_list("counts", flat=True)
    return sum((Tally(each["matched"], each["found"], each["expected"]) for each in graded if each), Tally())


def progress(task: Task) -> dict[str, int]:
    test = Task.objects.filter(
        project=task.project_id, assignee=task.assignee_id, purpose=Purpose.QUALIFY, round=task.round
    )
    return test.exclude(state=Task.State.CANCELLED).aggregate(
        done=Count("id", filter=Q(state=Task.State.DONE)), total=Count("id")
    )


def conclude(member: Member) -> str:
    """Pass or fail someone who has answered their last question."""
    standing = _standing(member).get()
    if standing.state == State.TESTING and not _test(member).filter(state=Task.State.OPEN).exists():
        standing.f1 = tally_of(_test(member).filter(round=standing.attempt)).f1
        passed = standing.f1 is None or standing.f1 >= member.project.options.qualification_pass
        standing.state = State.PASSED if passed else State.FAILED
        standing.save()
    return standing.state


def feedback(member: Member, task: Task, answer: Answer) -> dict[str, Any]:
    right = _key(task).answer(label_set(member.project))
    note = HardCase.objects.filter(document=task.document_id).values_list("note", flat=True).first()
    shown = {
        "right": agree(answer, right),
        "text": task.document.text,
        "note": note or "",
        "f1": tally_of(_test(member).filter(round=task.round)).f1,
        "passed": {State.PASSED.value: True, State.FAILED.value: False}.get(_standing(member).get().state),
    }
    return shown | dump_answer(right) | progress(task)


@transaction.atomic
def decide(lead: Member, *, username: str, admit: bool) -> Qualification:
    """Let someone in without a test, or set them a new one."""
    project = require(lead, "lead").project
    project.lock()
    (member,) = members_named(project, [username], "username")
    if member.role != Member.Role.ANNOTATOR:
        raise Conflict(
            "not_an_annotator", gettext_noop("Only this project's annotators take the qualification.")
        )
    cancel_tasks(_test(member))
    standing = _standing(member).first() or Qualification(project=project, user=member.user, attempt=0)
    standing.attempt += 1
    standing.state = State.ADMITTED if admit else _set_test(member, standing.attempt)
    standing.save()
    audit.record(project, lead.user, "qualification.decided", user=username, state=standing.state)
    return standing
