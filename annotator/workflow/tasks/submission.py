"""A submit: one new revision, stored once however often it is sent."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from django.db import transaction
from django.db.models import QuerySet
from django.http import Http404
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Document, SpanAnswer
from annotator.guidelines.selectors import version_in_force
from annotator.guidelines.services import add_hard_case
from annotator.projects.access import member_for, require
from annotator.projects.labels import Rows, label_set
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.web.prepared import first, prepared, store, update
from annotator.workflow.batches import transitions
from annotator.workflow.corrections.appeals import read_words, record_corrections
from annotator.workflow.models import Assignment, Batch, Task
from annotator.workflow.tasks import qualification
from annotator.workflow.tasks.drafts import DraftWriter, check_current, close_draft, keep_as_draft
from annotator.workflow.tasks.eligibility import eligible
from extraction.quality.agreement import agree
from extraction.records import expect
from extraction.spans import Answer

Purpose = Task.Purpose


@prepared
def _handed(*, task: int, user: int) -> QuerySet[Assignment]:
    return Assignment.objects.select_related("task__document", "task__batch").filter(task=task, user=user)


@prepared
def _locked_state(*, task: int, project: int) -> QuerySet[Task, Any]:
    """With the guideline's version, which saves a query."""
    locked = Task.objects.select_for_update().filter(pk=task)
    return locked.values_list("state", "holder", "annotation", version_in_force(project))


def assignment_for(user: User, task_id: int) -> tuple[Member, Assignment]:
    """A person reaches only the tasks that were handed to them."""
    if (assignment := first(_handed(task=task_id, user=user.pk))) is None:
        raise Http404
    member = member_for(user, assignment.task.project_id, "label")
    assignment.task.project = member.project
    if assignment.task.batch:
        assignment.task.batch.project = member.project
    checking = assignment.task.purpose in (Purpose.CHECK, Purpose.ADJUDICATE, Purpose.REVIEW)
    if checking and assignment.task.assignee_id != user.pk:  # a lead may have given it to them by name
        require(member, "check")
    return member, assignment


def may_revise(task: Task) -> bool:
    """Until the sample is drawn. In a solo project, always."""
    if task.document.status == Document.Status.EXCLUDED:
        return False
    if task.batch is None or not task.batch.gated:
        if task.document.split == Document.Split.GOLD and task.batch and not task.batch.is_open:
            return False  # it may have been sealed
        still_final = task.annotation_id == task.document.final_id
        return task.project.solo or still_final or task.purpose == Purpose.VERIFY
    batch = transitions.locked(task.batch.pk)
    if task.purpose not in Task.OPINIONS:
        return False
    return batch.state in (Batch.State.LABELLING, Batch.State.RETURNED) and batch.round == task.round


def _covered(task: Task, entities: Rows, relations: Rows, shown: Sequence[int] | None) -> list[int]:
    """Going over earlier work is no search for a label that it lacked, unless the person now marks one."""
    labels, marked = label_set(task.project), {row["label"] for row in entities + relations}
    on_screen = set(labels.covered() if shown is None else shown) | marked
    afresh = task.purpose == Purpose.LABEL and task.state != Task.State.DONE
    if afresh or (earlier := task.document.final) is None:
        return labels.covered(labels.unknown(on_screen))
    sought = marked - {row["label"] for row in earlier.entities + earlier.relations}
    if task.purpose == Purpose.BACKFILL:
        sought |= on_screen & {label.pk for label in labels.entities}
    return labels.covered(labels.unknown([*earlier.covered, *sought]))


def _store_revision(
    assignment: Assignment, answer: Answer, seconds: float | None, guideline: int, shown: Sequence[int] | None
) -> int:
    task, labels = assignment.task, label_set(assignment.task.project)
    entities, relations = labels.pack(answer)
    annotation = Annotation(
        document_id=task.document_id,
        author_id=assignment.user_id,
        purpose=task.purpose,
        entities=entities,
        relations=relations,
        covered=_covered(task, entities, relations, shown),
        suggested=assignment.offered,
        seconds=seconds,
        guideline_version=guideline,
    )
    store(annotation)
    make_final = partial(update, Document, task.document_id, final=annotation.pk)
    if task.purpose in (Purpose.BACKFILL, Purpose.REVIEW):
        make_final()
    elif task.project.solo and not (task.batch and task.batch.gated):
        make_final(status=Document.Status.ACCEPTED, review=Document.Review.NONE)
    elif not task.second:
        make_final(status=Document.Status.SUBMITTED)
    return annotation.pk


def _store_span_answer(assignment: Assignment, answer: Answer, seconds: float | None) -> None:
    task = assignment.task
    SpanAnswer.objects.create(
        document_id=task.document_id,
        author_id=assignment.user_id,
        asked=(task.focus or [])[0],
        entities=label_set(task.project).pack(answer)[0],
        is_check=task.second,
        seconds=seconds,
    )


def _store(
    member: Member, assignment: Assignment, answer: Answer, extras: Mapping[str, Any], guideline: int
) -> None:
    task, annotation = assignment.task, None
    first_time = task.state != Task.State.DONE
    seconds = (
        assignment.seconds_until(timezone.now(), task.project.options.idle_seconds) if first_time else None
    )
    if task.purpose == Purpose.VERIFY:
        _store_span_answer(assignment, answer, seconds)
    elif task.purpose in Task.TRIALS:
        task.counts = qualification.grade(task, answer, seconds)
    else:
        annotation = _store_revision(assignment, answer, seconds, guideline, extras.get("covered"))
    if task.purpose == Purpose.CHECK:
        task.counts = record_corrections(task, answer, extras.get("notes"))
    elif task.purpose == Purpose.ADJUDICATE and (case := extras.get("hard_case")) not in (None, False):
        add_hard_case(member, task.document, note=read_words(expect(case, dict, "hard_case"), "note"))
    done = {
        "state": Task.State.DONE,
        "holder": assignment.user_id,
        "lease_ends": None,
        "annotation": annotation,
    }
    update(Task, task.pk, **done, **({} if task.counts is None else {"counts": task.counts}))
    if task.purpose == Purpose.QUALIFY:
        qualification.conclude(member)


def span_answer_to(task: Task) -> SpanAnswer | None:
    """The latest that its holder gave."""
    answers = task.document.span_answers.filter(author=task.holder_id, asked=(task.focus or [{}])[0])
    return answers.order_by("id").last()


def _sent_before(task: Task, answer: Answer) -> bool:
    labels = label_set(task.project)
    if task.purpose in Task.TRIALS:
        return True  # only the first answer counts, since the right one may have been shown
    if task.purpose != Purpose.VERIFY:
        return task.annotation is not None and agree(task.annotation.answer(labels), answer)
    said = span_answer_to(task)
    return said is not None and agree(labels.unpack(said.entities, []), answer)


def _obstacle(member: Member, task: Task) -> Conflict | None:
    """Why a new revision cannot count, if it cannot."""
    theirs = task.holder_id == member.user_id
    if task.state == Task.State.CANCELLED:
        return Conflict("task_cancelled", _("This task was withdrawn. Your work is kept as a draft."))
    if task.state == Task.State.DONE and theirs:
        if may_revise(task):
            return None
        return Conflict("task_locked", _("This work is being checked and can no longer be changed."))
    # After their lease has ended it still counts, unless they have since given the document's other opinion.
    if task.state == Task.State.OPEN and (theirs or eligible(member).filter(pk=task.pk).exists()):
        return None
    return Conflict("task_taken", _("Someone else has this task now. Your work is kept as a draft."))


def submit(
    member: Member,
    assignment: Assignment,
    answer: Answer,
    extras: Mapping[str, Any] = {},
    writer: DraftWriter | None = None,
) -> None:
    """`answer` is from `read_answer`.

    `extras` may hold the labels `covered`, a check's `notes` or an adjudication's `hard_case`.
    """
    task = assignment.task
    if writer:
        check_current(assignment, writer)
    with transaction.atomic():
        if (current := first(_locked_state(task=task.pk, project=task.project_id))) is None:
            raise Http404  # deleted with its document just now
        task.state, task.holder_id, task.annotation_id, guideline = current
        theirs_already = task.state == Task.State.DONE and task.holder_id == member.user_id
        repeated = theirs_already and _sent_before(task, answer)
        if obstacle := None if repeated else _obstacle(member, task):
            keep_as_draft(assignment, answer, extras)
        else:
            if not repeated:
                _store(member, assignment, answer, extras, guideline)
            close_draft(assignment, writer)
    if obstacle:  # only now, or the draft would be rolled back
        raise obstacle
    if task.batch_id:
        transitions.advance(task.batch_id)
