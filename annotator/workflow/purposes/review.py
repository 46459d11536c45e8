"""A checker's look at accepted work that a model doubts. What they submit is final at once."""

from typing import TYPE_CHECKING

from django.db.models import Exists, OuterRef, Q

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.projects.labels import label_set
from annotator.projects.models import Permission
from annotator.workflow.corrections.fixes import locked_final, three_way_merge
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, TaskPurpose, based_on
from extraction.records import dump_span

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class Review(TaskPurpose):
    shown_as = "review"
    decides_document = False
    assignable_to: Permission = "check"

    def fair_to(self, who: Eligibility, user: int) -> Q:
        own = Annotation.objects.filter(pk=OuterRef("based_on"), author=user, purpose__in=Task.OPINIONS)
        return Q() if who.solo else Q(~Exists(own))

    def start(self, task: Task) -> StartingPoint:
        labels = label_set(task.project)
        doubts = [dump_span(span) for span in labels.unpack(task.proposal or [], []).entities]
        return StartingPoint(task, (task.document.final or based_on(task)).answer(labels), {"doubts": doubts})

    def store(self, submission: Submission) -> Outcome:
        labels, answer, final = (
            submission.labels,
            submission.answer,
            locked_final(submission.task.document_id),
        )
        if (
            submission.task.annotation_id is None
        ):  # accepted work is not locked, so it may have been fixed meanwhile
            offered = labels.unpack(*submission.assignment.offered_marks)
            answer = three_way_merge(labels, answer, offered, final.answer(labels))
        revision = submission.add_revision(submission.covered_after(final), answer)
        lifecycle.correct(submission.task.document_id, revision.pk)
        return Outcome(revision)

    def may_revise(self, task: Task) -> bool:
        document = task.document
        return document.status == Document.Status.ACCEPTED and document.final_id == task.annotation_id
