"""What the editor adds to a submit: attributes in full, and wordings to suggest elsewhere."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from annotator.corpus.models import Document
from annotator.prelabels.rules import share_wording
from annotator.projects.attributes import with_defaults
from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from extraction.records import expect, parse_answer
from extraction.spans import Answer

MAX_WORDING = 100


def read_answer(task: Task, data: Any) -> Answer:
    expect(expect(data, dict, "body").get("entities"), list, "entities")
    answer, labels = parse_answer(task.document.text, data), label_set(task.project)
    entities = [
        replace(span, attributes=with_defaults(labels.named(span.label), span.attributes))
        for span in answer.entities
    ]
    return Answer(entities, answer.relations)


def stands_alone(task: Task) -> bool:
    """Whether this answer must neither see others' work nor shape it."""
    return task.blind or task.purpose == Task.Purpose.QUALIFY


def share_wordings(task: Task, answer: Answer, wordings: Sequence[dict[str, str]]) -> None:
    """Only what the answer itself marks, and nothing of the dev or gold set, which no rule may learn from."""
    if not wordings or stands_alone(task) or task.document.split != Document.Split.POOL:
        return
    marked = {(task.document.text[span.start : span.end], span.label) for span in answer.entities}
    for text, label in marked & {(wording["text"], wording["label"]) for wording in wordings}:
        if len(text) <= MAX_WORDING and text.isprintable() and text.strip():
            share_wording(task.project, text, label)
