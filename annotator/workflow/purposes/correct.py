"""A lead's correction of accepted work, opened from a list. It is final at once, logged, and can be undone."""

from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.projects import audit
from annotator.projects.comparison import same_answer
from annotator.projects.labels import label_set
from annotator.projects.models import Permission
from annotator.web.errors import Conflict
from annotator.workflow.corrections.fixes import locked_final, three_way_merge
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, TaskPurpose
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


def _merged(assignment: Assignment, answer: Answer, final: Annotation) -> Answer:
    """Accepted work is not locked, so it may have been fixed meanwhile."""
    labels = label_set(assignment.task.project)
    return three_way_merge(labels, answer, labels.unpack(*assignment.offered_marks), final.answer(labels))


class Correct(TaskPurpose):
    shown_as = "correct"
    permission: Permission = "lead"
    assignable_to: Permission = "lead"
    decides_document = False

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return None

    def start(self, task: Task) -> StartingPoint:
        """Start from the revision that was final when it was opened. Work that is not accepted is only shown."""
        answer = task.based_on.answer(label_set(task.project)) if task.based_on else Answer()
        final = task.document.final
        extras = {
            "locked": task.document.status != Document.Status.ACCEPTED or task.based_on is None,
            "status": task.document.status,
            "withheld": task.based_on is None and final is not None,
            "may_undo": final is not None and final.purpose == Task.Purpose.CORRECT,
        }
        return StartingPoint(task, answer, extras)

    def obstacle_at_hand(self, task: Task, status: str) -> Conflict | None:
        if status == Document.Status.ACCEPTED and task.based_on_id:
            return None
        return Conflict(
            "task_locked", _("Only accepted work can be corrected. This document is not accepted.")
        )

    def store(self, submission: Submission) -> Outcome:
        task, labels = submission.task, submission.labels
        final = locked_final(task.document_id)
        answer = _merged(submission.assignment, submission.answer, final)
        if same_answer(labels, answer, final.answer(labels)):
            return Outcome()
        revision = submission.add_revision(submission.covered_after(final), answer)
        lifecycle.correct(task.document_id, revision.pk)
        Task.objects.filter(pk=task.pk).update(based_on=final)  # what an undo goes back to
        audit.record(task.project, submission.member.user, "document.corrected", document=task.document_id)
        return Outcome(revision)

    def leads_on(self) -> bool:
        return False

    def repeats(self, task: Task, answer: Answer) -> bool:
        final, labels = locked_final(task.document_id), label_set(task.project)
        return same_answer(labels, _merged(task.assignments.get(), answer, final), final.answer(labels))
