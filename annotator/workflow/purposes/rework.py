"""Going over a document of a returned batch, with any second opinion that differed in view."""

from collections.abc import Iterable
from typing import TYPE_CHECKING, Any

from django.db.models import Exists, OuterRef, Q

from annotator.corpus.models import Annotation
from annotator.projects.comparison import comparable, same_answer
from annotator.projects.labels import label_set
from annotator.workflow import independence
from annotator.workflow.batches.opinions import unsettled_seconds
from annotator.workflow.models import Task
from annotator.workflow.purposes.base import StartingPoint, Submission, based_on
from annotator.workflow.purposes.label import LabelTask
from extraction.records import dump_answer

if TYPE_CHECKING:
    from annotator.workflow.tasks.eligibility import Eligibility


class Rework(LabelTask):
    shown_as = "rework"
    ledger_stage = "reworked"
    may_be_replaced = False

    def fair_to(self, who: Eligibility, user: int) -> Q:
        own = Annotation.objects.filter(pk=OuterRef("based_on"), author=user)
        return Q(Exists(own)) | independence.has_no_other_part(user)

    def offered_to(self, who: Eligibility, project: int, user: int) -> Q | None:
        return None if who.only_checker else Q()

    def start(self, task: Task) -> StartingPoint:
        labels = label_set(task.project)
        answer = based_on(task).answer(labels)
        # Its own round's second opinion, and any later one, may still be being compared.
        earlier = Task.objects.filter(document=task.document_id, pk__lt=task.pk)
        others = (second.answer(labels) for second in unsettled_seconds(earlier)[task.document_id])
        differing = next((other for other in others if not same_answer(labels, answer, other)), None)
        extras: dict[str, Any] = {}
        if differing is not None:
            extras["second_opinion"] = dump_answer(comparable(labels, differing))
        if task.focus:
            extras["hints"] = [hint | {"label": labels.names.get(hint["label"])} for hint in task.focus]
        return StartingPoint(task, answer, extras)

    def covered(self, submission: Submission) -> Iterable[int]:
        return submission.covered_after(submission.task.annotation or based_on(submission.task))
