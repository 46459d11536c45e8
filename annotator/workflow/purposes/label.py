"""Labelling a whole document: its first opinion, or a blind second one that never becomes final."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db.models import Q
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.prelabels.suggestions import Suggested, suggestions_for
from annotator.projects.labels import label_set
from annotator.web.errors import Conflict
from annotator.workflow import independence
from annotator.workflow.models import Batch, Task
from annotator.workflow.purposes.base import GatedWork, Outcome, StartingPoint, Submission, is_gated
from extraction.records import dump_span
from extraction.spans import Answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


def _choices(found: Suggested) -> dict[str, Any]:
    """Where the model and the LLM disagree, for the editor to offer both readings."""
    choices = {
        "disagreements": [
            vars(each) | {"model": list(map(dump_span, each.model)), "llm": list(map(dump_span, each.llm))}
            for each in found.disagreements
        ],
        "category_disputes": [{"label": name, "votes": 0} for name in found.disputed_categories],
    }
    return {name: rows for name, rows in choices.items() if rows}


class LabelTask(GatedWork):
    shown_as = "label"
    ledger_stage = "submitted"
    may_be_replaced = True

    def fair_to(self, who: Eligibility, user: int) -> Q:
        if who.solo:
            return Q()
        blind = independence.is_still_blind(user) if who.blind_too else Q(pk__in=[])
        return independence.has_no_other_part(user) & (Q(blind=False) | blind)

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        # Not a join: with stale statistics on batches, PostgreSQL then expects one task, and sorts the whole queue.
        offered = ~Q(batch__in=Batch.objects.filter(project=project, experts_only=True))
        return offered & Q(blind=True) if who.only_checker else offered

    def start(self, task: Task) -> StartingPoint:
        if task.blind:
            return StartingPoint(task, Answer(), {"without_suggestions": "blind"})
        if task.based_on:
            return StartingPoint(task, task.based_on.answer(label_set(task.project)))
        found = suggestions_for(task.project, task.document)
        extras: dict[str, Any] = (
            {"without_suggestions": "dev"} if task.document.is_for_scoring else _choices(found)
        )
        if unrated := [each.label for each in found.answer.categories if each.confidence is None]:
            extras["suggested_categories"] = unrated
        return StartingPoint(task, found.answer, extras)

    def obstacle_at_hand(self, task: Task, status: str) -> Conflict | None:
        if status == Document.Status.UNLABELLED:
            return None
        return Conflict("task_taken", _("Someone else has this task now. Your work is kept as a draft."))

    def covered(self, submission: Submission) -> Iterable[int]:
        """List the labels that a submit has looked for."""
        task = submission.task
        earlier = task.document.final if task.project.solo and task.annotation_id else task.annotation
        return submission.covered_after(earlier) if earlier else submission.on_screen

    def store(self, submission: Submission) -> Outcome:
        task, revision = submission.task, submission.add_revision(self.covered(submission))
        if not task.second:
            lifecycle.submit(task.document_id, revision.pk, gated=is_gated(task))
        return Outcome(revision)
