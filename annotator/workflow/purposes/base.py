"""What the editor starts from, which a task's purpose decides."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from annotator.corpus.models import Document
from annotator.prelabels.suggestions import suggest
from annotator.projects.labels import label_set
from annotator.workflow.batches.opinions import opinions_on
from annotator.workflow.models import Correction, Task
from annotator.workflow.tasks.qualification import progress
from extraction.quality.agreement import common_ground
from extraction.quality.disputes import entity_disputes, relation_disputes
from extraction.records import dump_answer, dump_span
from extraction.spans import Answer


@dataclass(frozen=True)
class StartingPoint:
    task: Task
    answer: Answer
    extras: Mapping[str, Any] = field(default_factory=dict)  # what only this purpose shows

    def to_json(self) -> dict[str, Any]:
        task = self.task
        shown: dict[str, Any] = {
            "id": task.pk,
            "purpose": Task.Purpose.LABEL if task.purpose == Task.Purpose.KNOWN else task.purpose,
            "batch": task.batch_id,
            "reason": task.reason,
        }
        shown |= {"document": {"id": task.document_id, "text": task.document.text}} | dump_answer(self.answer)
        for entity in shown["entities"]:
            if "source" in entity:
                entity["source"] = plain_source(entity["source"])
        return shown | dict(self.extras)


def plain_source(source: str) -> str:
    """Without the rule's number, which only the rules page needs."""
    return "rules" if source.startswith("rules:") else source


def _adjudication(task: Task) -> StartingPoint:
    opinions = [Answer(opinion.entities, opinion.relations) for opinion in opinions_on(task)]  # no names
    settled = common_ground(opinions)
    proposal = None if task.proposal is None else label_set(task.project).unpack(task.proposal, []).entities
    disputes = [
        vars(dispute)
        | {"options": [vars(o) | {"entities": list(map(dump_span, o.entities))} for o in dispute.options]}
        for dispute in entity_disputes(opinions, proposal)
    ]
    relations = [
        {"head": dump_span(head), "tail": dump_span(tail), "label": label, "votes": votes}
        | {"proposed": proposal is not None and 2 * votes > len(opinions)}
        for head, label, tail, votes in relation_disputes(opinions, settled)
    ]
    extras = {
        "opinions": [dump_answer(opinion) for opinion in opinions],
        "disputes": disputes,
        "relation_disputes": relations,
        "may_be_hard_case": task.document.split == Document.Split.POOL,
    }
    return StartingPoint(task, settled, extras)


def starting_point(task: Task) -> StartingPoint:
    labels = label_set(task.project)
    match task.purpose:
        case Task.Purpose.ADJUDICATE:
            return _adjudication(task)
        case Task.Purpose.QUALIFY:
            return StartingPoint(task, Answer(), {"qualification": progress(task)})
        case Task.Purpose.KNOWN:  # with suggestions, like the work around it
            return StartingPoint(task, suggest(task.project, task.document))
        case Task.Purpose.REVIEW if task.document.final:
            doubts = [dump_span(span) for span in labels.unpack(task.proposal or [], []).entities]
            return StartingPoint(task, task.document.final.answer(labels), {"doubts": doubts})
        case Task.Purpose.CHECK if task.based_on:
            reasons = [{"code": code, "title": str(title)} for code, title in Correction.Reason.choices]
            return StartingPoint(task, task.based_on.answer(labels), {"reasons": reasons})
    if task.focus is not None:
        final = task.document.final if task.purpose == Task.Purpose.BACKFILL else None
        entities, relations = (final.entities, final.relations) if final else ([], [])
        return StartingPoint(task, labels.unpack(entities + task.focus, relations))
    if task.based_on:
        return StartingPoint(task, task.based_on.answer(labels))
    return StartingPoint(task, Answer() if task.blind else suggest(task.project, task.document))
