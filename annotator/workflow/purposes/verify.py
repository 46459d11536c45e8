"""A one-span question: yes, no, or a fix. Its answer has a table of its own, and never changes the document."""

from typing import Any

from annotator.corpus.models import SpanAnswer
from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import GatedWork, Outcome, StartingPoint, Submission
from extraction.spans import Answer


def asked(task: Task) -> dict[str, Any]:
    """Give the span in question, as it is stored."""
    assert task.focus
    return dict(task.focus[0])


class Verify(GatedWork):
    shown_as = "verify"
    decides_document = False
    checked_by: str = Task.Purpose.SPAN_CHECK
    is_check = False

    def start(self, task: Task) -> StartingPoint:
        return StartingPoint(task, label_set(task.project).unpack([asked(task)], []))

    def unasked(self, task: Task) -> frozenset[str]:
        return label_set(task.project).unknown(())

    def store(self, submission: Submission) -> Outcome:
        SpanAnswer.objects.create(
            document_id=submission.task.document_id,
            author=submission.member.user,
            asked=asked(submission.task),
            entities=submission.labels.pack(submission.answer)[0],
            is_check=self.is_check,
            seconds=submission.seconds,
        )
        return Outcome()

    def answer_given(self, task: Task) -> Answer | None:
        answers = SpanAnswer.objects.filter(
            document=task.document_id, author=task.holder_id, asked=asked(task)
        )
        said = answers.order_by("id").last()
        return label_set(task.project).unpack(said.entities, []) if said else None

    def repeats(self, task: Task, answer: Answer) -> bool:
        return super().repeats(task, Answer(answer.entities))
