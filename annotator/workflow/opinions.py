"""The answers that several people gave, each unaware of the others, on the same document in the same round."""

from collections import defaultdict
from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.models import Task
from extraction.quality.agreement import Agreement
from extraction.spans import Answer

Key = tuple[int, int, int]  # batch, round, document


def opinions(project: Project, tasks: QuerySet[Task]) -> dict[Key, list[Answer]]:
    """Among these tasks, and only where there are two or more. The first opinion comes first."""
    labels = label_set(project)
    seconds = Task.objects.filter(
        document=OuterRef("document"), batch=OuterRef("batch"), round=OuterRef("round"), second=True
    )
    done = tasks.filter(
        Exists(seconds), state=Task.State.DONE, purpose__in=[Task.Purpose.LABEL, Task.Purpose.REWORK]
    )
    found: dict[Key, list[Answer]] = defaultdict(list)
    columns = (
        "batch",
        "round",
        "document",
        "holder__username",
        "annotation__entities",
        "annotation__relations",
    )
    for batch, number, document, author, entities, relations in done.order_by("second", "id").values_list(
        *columns
    ):
        found[batch, number, document].append(labels.unpack(entities, relations, author))
    return {key: answers for key, answers in found.items() if len(answers) > 1}


def opinions_on(task: Task) -> list[Answer]:
    same = Task.objects.filter(document=task.document_id, batch=task.batch_id, round=task.round)
    return next(iter(opinions(task.project, same).values()))


def agreement_of(shared: Iterable[list[Answer]]) -> Agreement:
    agreement = Agreement()
    for answers in shared:
        agreement.add(answers)
    return agreement
