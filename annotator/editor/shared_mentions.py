"""Wordings that an annotator offers to the rest of the project."""

from collections.abc import Sequence

from annotator.prelabels.rules import share_wording
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of
from extraction.spans import Answer

MAX_WORDING = 100


def share_wordings(task: Task, answer: Answer, wordings: Sequence[dict[str, str]]) -> None:
    """Add an annotator's wordings to the project's rules.

    Only what the answer itself marks, and nothing of the dev or gold set, which no rule may learn from.
    """
    if not wordings or purpose_of(task).stands_alone(task) or task.document.is_for_scoring:
        return
    marked = {(task.document.text[span.start : span.end], span.label) for span in answer.entities}
    for text, label in marked & {(wording["text"], wording["label"]) for wording in wordings}:
        if len(text) <= MAX_WORDING and text.isprintable() and text.strip():
            share_wording(task.project, text, label)
