"""The answers that several people gave, each unaware of the others, on the same document in the same round."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.models import Task
from extraction.spans import Answer

Key = tuple[int, int, int]  # batch, round, document


def opinions(project: Project, tasks: QuerySet[Task]) -> dict[Key, list[Answer]]:
    """Among these tasks, and only where there are two or more. The first opinion comes first."""
    labels = label_set(project)
    seconds = Task.objects.filter(
        document=OuterRef("document"), batch=OuterRef("batch"), round=OuterRef("round"), second=True
    )
    done = tasks.filter(Exists(seconds), state=Task.State.DONE, purpose__in=Task.OPINIONS)
    author = Coalesce("holder__username", "annotation__author_name")
    rows = done.order_by("second", "id").values_list(
        "batch", "round", "document", author, "annotation__entities", "annotation__relations"
    )
    found: dict[Key, list[Answer]] = defaultdict(list)
    for batch, number, document, name, entities, relations in rows:
        found[batch, number, document].append(labels.unpack(entities, relations, name))
    return {key: answers for key, answers in found.items() if len(answers) > 1}


def opinions_on(task: Task) -> list[Answer]:
    same = Task.objects.filter(document=task.document_id, batch=task.batch_id, round=task.round)
    return next(iter(opinions(task.project, same).values()))
