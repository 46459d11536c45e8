"""One-span questions: their spot check, and their answers as partial labels."""

import random
from collections.abc import Iterable, Sequence
from typing import Any

from django.db import transaction
from django.db.models import Q

from annotator.corpus.models import Document, SpanAnswer
from annotator.corpus.splits.assign import learnable
from annotator.learning.models import QuestionSet, SpanQuestion
from annotator.projects import audit
from annotator.projects.access import staff
from annotator.projects.labels import Rows, label_set
from annotator.projects.models import Project
from annotator.workflow.batches.gates import share_of
from annotator.workflow.batches.transitions import cancel_tasks
from annotator.workflow.models import Task
from annotator.workflow.tasks.eligibility import eligible
from extraction.spans import Example, flatten

State = QuestionSet.State


def _ask(
    project: Project, document_id: int, focus: Any, *, second: bool = False, assignee_id: int | None = None
) -> Task:
    priority = Task.Priority.FINISHING if second else Task.Priority.FIRST_OPINION
    details = {"second": second, "priority": priority, "assignee_id": assignee_id, "reason": "doubtful"}
    return Task.objects.create(
        project=project, document_id=document_id, purpose=Task.Purpose.VERIFY, focus=focus, **details
    )


def open_set(project: Project, spans: Iterable[tuple[int, Rows]]) -> QuestionSet:
    """From each document's id and its one entity in question."""
    questions = QuestionSet.objects.create(project=project)
    SpanQuestion.objects.bulk_create(
        SpanQuestion(set=questions, task=_ask(project, pk, focus)) for pk, focus in spans
    )
    return questions


def _said(tasks: Sequence[Task]) -> dict[int, Rows]:
    """By the id of each task that is done, its holder's latest answer."""
    answers = SpanAnswer.objects.filter(document__in={task.document_id for task in tasks}).order_by("id")
    latest = {
        (document, author, asked["start"], asked["end"]): entities
        for document, author, asked, entities in answers.values_list(
            "document", "author", "asked", "entities"
        )
    }
    keys = {
        t.pk: (t.document_id, t.holder_id, t.focus[0]["start"], t.focus[0]["end"])
        for t in tasks
        if t.focus and t.state == Task.State.DONE
    }
    return {pk: latest[key] for pk, key in keys.items() if key in latest}


def _tasks(questions: Iterable[SpanQuestion]) -> list[Task]:
    return [task for question in questions for task in (question.task, question.spot_check) if task]


def _draw_sample(project: Project, size: int, unchecked: list[SpanQuestion]) -> None:
    """The checker gets the same question, not the answer, so cannot just nod."""
    count = max(share_of(project.options.spot_check_share, size), project.options.spot_check_min)
    for question in random.sample(unchecked, min(count, len(unchecked))):
        question.spot_check = _ask(project, question.task.document_id, question.task.focus, second=True)
        question.save(update_fields=["spot_check"])


def _passes(questions: QuestionSet, sample: list[SpanQuestion]) -> bool:
    labels, said = label_set(questions.project), _said(_tasks(sample))
    pairs = [
        (said[q.task_id], said[q.spot_check_id])
        for q in sample
        if q.spot_check_id in said and q.task_id in said
    ]
    errors = sum(
        set(labels.unpack(one, []).entities) != set(labels.unpack(other, []).entities) for one, other in pairs
    )
    passed = errors <= questions.project.options.feedback_max_error_rate * len(pairs)
    questions.verdicts.append({"checked": len(pairs), "errors": errors, "passed": passed})
    SpanQuestion.objects.filter(pk__in=[question.pk for question in sample]).update(judged=True)
    return passed


def _step(questions: QuestionSet) -> None:
    project, every = questions.project, list(questions.questions.select_related("task", "spot_check"))
    unchecked = [q for q in every if q.spot_check is None and q.task.state == Task.State.DONE]
    if questions.state == State.ASKING and unchecked and not project.solo:
        _draw_sample(project, len(every), unchecked)
        questions.state = State.CHECKING
    elif questions.state == State.CHECKING and not _passes(
        questions, [q for q in every if q.spot_check and not q.judged]
    ):
        members = set(project.members.values_list("user", flat=True))
        for question in unchecked:
            author = question.task.holder_id if question.task.holder_id in members else None
            question.task = _ask(project, question.task.document_id, question.task.focus, assignee_id=author)
            question.save(update_fields=["task"])
        questions.state = State.ASKING
        audit.record(project, None, "questions.returned", set=questions.pk)
    else:
        questions.state = State.ACCEPTED
        audit.record(project, None, "questions.accepted", set=questions.pk)
    questions.save()


def unfinished(questions: QuestionSet) -> Any:
    asked = Q(pk__in=questions.questions.values("task")) | Q(pk__in=questions.questions.values("spot_check"))
    return Task.objects.filter(asked, state__in=Task.UNFINISHED)


def waiting_for_nobody(project: Project) -> int:
    """Open questions that no member may take."""
    stuck = project.tasks.filter(state=Task.State.OPEN, purpose=Task.Purpose.VERIFY)
    for member in staff(project):
        stuck = stuck.exclude(pk__in=eligible(member).values("pk"))
    return stuck.count()


def advance_question_sets() -> None:
    for questions in QuestionSet.objects.filter(state__in=QuestionSet.OPEN):
        if not unfinished(questions).exists():
            with transaction.atomic():
                current = QuestionSet.objects.select_for_update().get(pk=questions.pk)
                if current.state == questions.state and not unfinished(current).exists():
                    _step(current)


@transaction.atomic
def cancel_set(questions: QuestionSet) -> None:
    cancel_tasks(unfinished(questions))
    QuestionSet.objects.filter(pk=questions.pk, state__in=QuestionSet.OPEN).update(state=State.CANCELLED)


def span_answers(project: Project) -> list[Example]:
    """Accepted answers on documents that nobody has labelled whole. A checker's answer overrides."""
    questions = (
        SpanQuestion.objects.filter(set__project=project).select_related("task", "spot_check").order_by("id")
    )
    counted = list(questions if project.solo else questions.filter(set__state=State.ACCEPTED))
    said, labels = _said(_tasks(counted)), label_set(project)
    documents = (
        learnable(project)
        .filter(pk__in={q.task.document_id for q in counted}, final=None)
        .exclude(status=Document.Status.EXCLUDED)
    )
    found = {
        pk: Example(text, meta=meta | {"settled": []}, labelled=False)
        for pk, text, meta in documents.values_list("pk", "text", "meta")
    }
    for question in counted:
        rows, task = said.get(question.spot_check_id or 0, said.get(question.task_id)), question.task
        if rows is not None and task.focus and (example := found.get(task.document_id)):
            example.meta["settled"].append([task.focus[0]["start"], task.focus[0]["end"]])
            example.entities = flatten({*example.entities, *labels.unpack(rows, []).entities})
    return [example for example in found.values() if example.meta["settled"]]
