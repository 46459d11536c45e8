"""What the editor starts from, which a task's purpose decides."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from annotator.prelabels.suggestions import suggest
from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from annotator.workflow.opinions import opinions_on
from extraction.quality.agreement import common_ground
from extraction.records import dump_answer
from extraction.spans import Answer


@dataclass(frozen=True)
class Start:
    task: Task
    answer: Answer
    opinions: Sequence[Answer] = ()  # for an adjudicator, without their authors' names

    def to_json(self) -> dict[str, Any]:
        task = self.task
        shown: dict[str, Any] = {
            "id": task.pk,
            "purpose": task.purpose,
            "batch": task.batch_id,
            "reason": task.reason,
        }
        shown |= {"document": {"id": task.document_id, "text": task.document.text}} | dump_answer(self.answer)
        for entity in shown["entities"]:
            if "source" in entity:
                entity["source"] = plain_source(entity["source"])
        return shown | (
            {"opinions": [dump_answer(opinion) for opinion in self.opinions]} if self.opinions else {}
        )


def plain_source(source: str) -> str:
    """Without the rule's number, which only the rules page needs."""
    return "rules" if source.startswith("rules:") else source


def start_of(task: Task) -> Start:
    if task.purpose == Task.Purpose.ADJUDICATE:
        opinions = [Answer(opinion.entities, opinion.relations) for opinion in opinions_on(task)]
        return Start(task, common_ground(opinions), opinions)
    if task.focus is not None:
        labels = label_set(task.project)
        final = task.document.final if task.purpose == Task.Purpose.BACKFILL else None
        entities, relations = (final.entities, final.relations) if final else ([], [])
        return Start(task, labels.unpack(entities + task.focus, relations))
    if task.based_on:
        return Start(task, task.based_on.answer(label_set(task.project)))
    return Start(task, Answer() if task.blind else suggest(task.project, task.document))
