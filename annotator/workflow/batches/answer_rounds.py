"""The rounds of a batch of partial answers: one-span questions, or backfill. Each task is followed by the next."""

import random
from typing import Any

from django.db.models import Exists, OuterRef, QuerySet

from annotator.corpus.models import Document
from annotator.projects.access import staff
from annotator.workflow.batches.rounds import Rounds
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of


def latest_answers(tasks: QuerySet[Task]) -> QuerySet[Task]:
    """Keep the done tasks whose answer has been neither checked nor given again."""
    later = Task.objects.filter(follows=OuterRef("pk"), state=Task.State.DONE)
    return tasks.filter(~Exists(later), state=Task.State.DONE)


class AnswerRounds(Rounds):
    def _answers(self) -> QuerySet[Task]:
        return latest_answers(self.batch.tasks.exclude(document__split=Document.Split.HELD)).order_by("id")

    def _unchecked(self) -> QuerySet[Task]:
        followed = Task.objects.filter(follows=OuterRef("pk"))
        return self._answers().filter(~Exists(followed)).exclude(purpose__in=Task.CHECKS)

    def _follow_up(self, task: Task, **details: Any) -> Task:
        return self.new_task(task.document_id, follows=task, focus=task.focus, reason=task.reason, **details)

    def has_work(self) -> bool:
        return self._answers().exists()

    def has_unchecked_work(self) -> bool:
        return self._unchecked().exists()

    def fill_sample(self) -> bool:
        unchecked = list(self._unchecked())
        drawn = random.sample(unchecked, min(self.missing_checks(), len(unchecked)))
        Task.objects.bulk_create(
            self._follow_up(task, purpose=purpose_of(task).checked_by, based_on_id=task.annotation_id)
            for task in drawn
        )
        return bool(drawn)

    def draw_rework(self) -> None:
        present = {member.user_id for member in staff(self.batch.project)}
        Task.objects.bulk_create(
            self._follow_up(
                task,
                purpose=task.purpose,
                based_on_id=task.based_on_id,
                assignee_id=task.holder_id if task.holder_id in present else None,
            )
            for task in self._unchecked()
        )

    def accept(self, review: str) -> None:
        for task in self._answers().select_related("annotation"):
            task.project = self.batch.project
            purpose_of(task).accept(task, review)
