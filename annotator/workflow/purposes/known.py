"""A document whose answer is known, mixed into an annotator's work. It must pass for the task that it replaces."""

from typing import TYPE_CHECKING

from django.db.models import Q

from annotator.prelabels.suggestions import suggest
from annotator.projects.models import Permission
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, TaskPurpose
from annotator.workflow.tasks import qualification
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class KnownAnswer(TaskPurpose):
    shown_as = "label"
    permission: Permission = "label"
    can_wait = False

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return None

    def start(self, task: Task) -> StartingPoint:
        return StartingPoint(task, suggest(task.project, task.document), {"batch": task.shown_batch})

    def store(self, submission: Submission) -> Outcome:
        tally = qualification.grade(submission.task, submission.answer)
        return Outcome(counts=vars(tally) | {"seconds": submission.seconds})

    def repeats(self, task: Task, answer: Answer) -> bool:
        return True  # only the first answer counts, since the right one may have been shown
