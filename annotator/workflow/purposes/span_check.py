"""The spot check of a one-span answer. The checker gets the question and not the answer, so cannot just nod."""

from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils.translation import ngettext_lazy

from annotator.projects.comparison import differences
from annotator.projects.models import Permission
from annotator.workflow import independence
from annotator.workflow.corrections.notes import record_corrections
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import Outcome, Submission
from annotator.workflow.purposes.verify import Verify
from extraction.quality.corrections import Corrections
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class SpanCheck(Verify):
    permission: Permission = "check"
    checked_by = ""
    is_check = True
    need = ngettext_lazy(
        "%(count)s spot check needs a checker who did not label that document.",
        "%(count)s spot checks need a checker who did not label those documents.",
        "count",
    )

    def fair_to(self, who: Eligibility, user: int) -> Q:
        return independence.did_not_answer_it(user)

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return Q()

    def store(self, submission: Submission) -> Outcome:
        super().store(submission)
        question = submission.task.follows
        assert question is not None
        found = differences(
            submission.labels, self.answer_given(question) or Answer(), Answer(submission.answer.entities)
        )
        wrong = Corrections(
            found.changes[:1], entities=1, relations=0
        )  # an answer is right or wrong as a whole
        return Outcome(counts=record_corrections(submission.task, question.holder_id, wrong, None))

    def may_revise(self, task: Task) -> bool:
        return False
