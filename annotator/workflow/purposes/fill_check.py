"""The spot check of a backfill. It judges, and may change, only the labels that the backfill added."""

from collections.abc import Callable
from dataclasses import replace
from typing import TYPE_CHECKING

from django.db.models import Q
from django.utils.translation import ngettext_lazy

from annotator.corpus.models import Annotation
from annotator.projects.comparison import differences
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Permission
from annotator.workflow import independence
from annotator.workflow.corrections.fixes import add_fix, locked_final, revise
from annotator.workflow.corrections.notes import record_corrections
from annotator.workflow.models import Batch, Task
from annotator.workflow.purposes.backfill import Backfill, laid_on, overlay
from annotator.workflow.purposes.base import Outcome, StartingPoint, Submission, based_on
from annotator.workflow.purposes.check import reasons
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class FillCheck(Backfill):
    shown_as = "check"
    permission: Permission = "check"
    checked_by = ""
    need = ngettext_lazy(
        "%(count)s spot check needs a checker who did not label that document.",
        "%(count)s spot checks need a checker who did not label those documents.",
        "count",
    )

    def fair_to(self, who: Eligibility, user: int) -> Q:
        return independence.did_not_answer_it(user)

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return Q()

    def accepted(self, task: Task) -> Annotation:
        assert task.follows is not None
        return based_on(task.follows)

    def sought(self, task: Task) -> frozenset[str]:
        return super().sought(task) - label_set(task.project).unknown(based_on(task).covered)

    def start(self, task: Task) -> StartingPoint:
        start = super().start(task)
        return replace(start, extras={**start.extras, "reasons": reasons()})

    def store(self, submission: Submission) -> Outcome:
        task, labels, checked = submission.task, submission.labels, based_on(submission.task)
        final, sought = locked_final(task.document_id), self.sought(task)
        before = laid_on(labels, final, checked, sought)
        after = self.laid_over(submission, final)
        found = differences(labels, before, after)
        # What the backfill could not change is not judged, or it would thin out the errors.
        old = overlay(before, Answer(), sought, before.entities)
        judged = replace(
            found,
            entities=found.entities - len(old.entities),
            relations=found.relations - len(old.relations),
            categories=found.categories - len(old.categories),
        )
        counts = record_corrections(task, checked.author_id, judged, submission.extras.get("notes"))
        return Outcome(submission.add_revision([*final.covered, *checked.covered], after), counts)

    def may_revise(self, task: Task) -> bool:
        return False

    def amend(self, check: Task, lead: Member, change: Callable[[Answer], Answer]) -> None:
        assert check.batch_id is not None
        assert check.annotation is not None
        if Batch.locked(check.batch_id).state == Batch.State.ACCEPTED:
            revise(lead, check.document_id, change)
        elif amended := add_fix(lead, check.annotation, change):
            Task.objects.filter(pk=check.pk).update(annotation=amended)
