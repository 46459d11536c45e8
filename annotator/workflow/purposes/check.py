"""A spot check: each change to the author's answer counts as an error, and the corrected answer is kept."""

from collections.abc import Callable
from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils.translation import ngettext_lazy

from annotator.corpus import lifecycle
from annotator.projects.comparison import differences
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from annotator.workflow import independence
from annotator.workflow.corrections.fixes import revise
from annotator.workflow.corrections.notes import record_corrections
from annotator.workflow.models import Correction, Task
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, TaskPurpose, based_on
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


def reasons() -> list[dict[str, str]]:
    """List the reasons that a checker can give for a correction."""
    return [{"code": code, "title": str(title)} for code, title in Correction.Reason.choices]


class Check(TaskPurpose):
    shown_as = "check"
    need = ngettext_lazy(
        "%(count)s spot check needs a checker who did not label that document.",
        "%(count)s spot checks need a checker who did not label those documents.",
        "count",
    )

    def fair_to(self, who: Eligibility, user: int) -> Q:
        # In a solo project only others' imported work is checked, even if its owner has fixed a wording in it.
        return Q() if who.solo else independence.had_no_hand_in_it(user)

    def start(self, task: Task) -> StartingPoint:
        return StartingPoint(task, based_on(task).answer(label_set(task.project)), {"reasons": reasons()})

    def store(self, submission: Submission) -> Outcome:
        task, labels, checked = submission.task, submission.labels, based_on(submission.task)
        revision = submission.add_revision(submission.covered_after(checked))
        lifecycle.submit(task.document_id, revision.pk, gated=True)
        found = differences(
            labels, checked.answer(labels), submission.answer, labels.unknown(checked.covered)
        )
        return Outcome(
            revision, record_corrections(task, checked.author_id, found, submission.extras.get("notes"))
        )

    def amend(self, check: Task, lead: Member, change: Callable[[Answer], Answer]) -> None:
        revise(lead, check.document_id, change)
