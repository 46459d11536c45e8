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
from annotator.projects.access import members_named, require
from annotator.projects.comparison import comparable, same_answer
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.models import Qualification, Task
from annotator.workflow.tasks.states import cancel_tasks
from extraction.quality.agreement import marks
from extraction.quality.scores import Tally
from extraction.records import dump_answer
from extraction.spans import Answer

Purpose, State = Task.Purpose, Qualification.State
FEWEST_CASES = 3  # fewer could not tell care from luck


def _qualification(member: Member) -> QuerySet[Qualification]:
    return Qualification.objects.filter(project=member.project_id, user=member.user_id)


def _test(member: Member) -> QuerySet[Task]:
    return Task.objects.filter(project=member.project_id, assignee=member.user_id, purpose=Purpose.QUALIFY)


def _test_task(member: Member, purpose: str, document: Document, **details: Any) -> Task:
    return Task(
        project=member.project,
        document=document,
        purpose=purpose,
        based_on_id=document.final_id,
        assignee=member.user,
        priority=Task.Priority.FINISHING,
        **details,
    )


def _can_test(project: Project) -> bool:
    wanted = project.options.qualification_cases
    return wanted > 0 and hard_cases(project).count() >= min(wanted, FEWEST_CASES)


def _set_test(member: Member, attempt: int) -> str:
    """Returns where that leaves the person."""
    wanted = member.project.options.qualification_cases
    cases = list(hard_cases(member.project).select_related("document"))
    if not _can_test(member.project):
        return State.ADMITTED
    answered = set(_test(member).filter(state=Task.State.DONE).values_list("document", flat=True))
    random.shuffle(cases)
    drawn = sorted(cases, key=lambda case: case.document_id in answered)[:wanted]  # unseen ones first
    Task.objects.bulk_create(
        _test_task(member, Purpose.QUALIFY, case.document, round=attempt) for case in drawn
    )
    return State.TESTING


def _must_qualify(member: Member) -> bool:
    has_worked = Task.objects.filter(project=member.project_id, holder=member.user_id).exists()
    return not has_worked and _can_test(member.project)


def _welcome(member: Member) -> str:
    state = _set_test(member, 1) if _must_qualify(member) else State.ADMITTED
    Qualification.objects.create(project=member.project, user=member.user, state=state)
    return state


def _known_answer(member: Member, replaced: Task) -> Task | None:
    """Make one on a document that this person has never seen, not even in the guideline."""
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
    disguise = {"shown_batch": replaced.batch_id, "reason": replaced.reason}
    return _test_task(member, Purpose.KNOWN, document, **disguise) if document else None


def substitute_test_task(member: Member, state: str, task: Task, *, replaceable: bool) -> Task | None:
    """Give what an annotator gets when the queue has `task` for them. Call it in the transaction that leases."""
    state = state or _welcome(member)
    if state == State.TESTING:
        if question := _test(member).filter(state=Task.State.OPEN).select_related("document").first():
            return question
        state = conclude(member)  # its last questions were withdrawn
    if state == State.FAILED:
        return None
    lucky = replaceable and random.random() < member.project.options.known_answer_share
    # A team that keeps no hard cases has not settled its disputes well enough to be graded on them.
    if lucky and hard_cases(member.project).exists():
        return _known_answer(member, task) or task
    return task


def not_qualified_message(member: Member) -> str | None:
    """Tell someone who failed the qualification why they get no work."""
    if member.may("check") or not _qualification(member).filter(state=State.FAILED).exists():
        return None
    return gettext("You did not pass the qualification. Read the guideline, then ask a lead for another try.")


def open_hard_cases(member: Member) -> QuerySet[HardCase]:
    """Select the hard cases that a member may read. Until they have qualified, only those that they have answered."""
    project = member.project
    cases = hard_cases(project).select_related("document__final")
    if project.solo or member.may("check"):
        return cases
    state = _qualification(member).values_list("state", flat=True).first()
    if state in (State.PASSED, State.ADMITTED) or (state is None and not _must_qualify(member)):
        return cases
    answered = _test(member).filter(state=Task.State.DONE).values("document")
    coming = _test(member).filter(state=Task.State.OPEN).values("document")
    return cases.filter(document__in=answered).exclude(document__in=coming)


def _key(task: Task) -> Annotation:
    assert task.based_on is not None
    return task.based_on


def grade(task: Task, answer: Answer) -> Tally:
    """Compare an answer with the known one, on the labels that this covers."""
    labels, key = label_set(task.project), _key(task)
    found = comparable(labels, answer, labels.unknown(key.covered))
    right = comparable(labels, key.answer(labels))
    return Tally.of(marks(found), marks(right)) + Tally.of(set(found.categories), set(right.categories))


def tally_of(tasks: QuerySet[Task]) -> Tally:
    """Add up graded tasks."""
    graded = tasks.filter(state=Task.State.DONE).values_list("counts", flat=True)
    return sum((Tally(each["matched"], each["found"], each["expected"]) for each in graded if each), Tally())


def progress(task: Task) -> dict[str, int]:
    """Count the questions of a task's test: those done, and all."""
    test = Task.objects.filter(
        project=task.project_id, assignee=task.assignee_id, purpose=Purpose.QUALIFY, round=task.round
    )
    return test.exclude(state=Task.State.CANCELLED).aggregate(
        done=Count("id", filter=Q(state=Task.State.DONE)), total=Count("id")
    )


def conclude(member: Member) -> str:
    """Pass or fail someone who has answered their last question."""
    record = _qualification(member).get()
    if record.state == State.TESTING and not _test(member).filter(state=Task.State.OPEN).exists():
        record.f1 = tally_of(_test(member).filter(round=record.attempt)).f1
        passed = record.f1 is None or record.f1 >= member.project.options.qualification_pass
        record.state = State.PASSED if passed else State.FAILED
        record.save()
    return record.state


def marked_answer(member: Member, task: Task, answer: Answer) -> dict[str, Any]:
    """Tell a newcomer the right answer to the question that they have just submitted, and how they stand."""
    labels = label_set(member.project)
    right = _key(task).answer(labels)
    note = HardCase.objects.filter(document=task.document_id).values_list("note", flat=True).first()
    shown = {
        "right": same_answer(labels, comparable(labels, answer, labels.unknown(_key(task).covered)), right),
        "text": task.document.text,
        "note": note or "",
        "f1": tally_of(_test(member).filter(round=task.round)).f1,
        "passed": {State.PASSED.value: True, State.FAILED.value: False}.get(
            _qualification(member).get().state
        ),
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
    record = _qualification(member).first() or Qualification(project=project, user=member.user, attempt=0)
    record.attempt += 1
    record.state = State.ADMITTED if admit else _set_test(member, record.attempt)
    record.save()
    audit.record(project, lead.user, "qualification.decided", user=username, state=record.state)
    return record
