"""Wordings that an annotator offers to the rest of the project."""

from collections.abc import Sequence

from annotator.prelabels.rules import share_wording
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of
from extraction.spans import Answer

MAX_WORDING = 100


def may_share(task: Task) -> bool:
    """Say whether a task's wordings may become rules: not a blind opinion's, nor those of the dev or gold set."""
    return not (purpose_of(task).stands_alone(task) or task.document.is_for_scoring)


def share_wordings(task: Task, answer: Answer, wordings: Sequence[dict[str, str]]) -> None:
    """Add an annotator's wordings to the project's rules, if the answer itself marks them.

    One with no label is rejected, if the text has it and the answer marks it nowhere.
    """
    if not wordings or not may_share(task):
        return
    marked = {(task.document.text[span.start : span.end], span.label) for span in answer.entities}
    mentions = {text for text, _label in marked}
    for text, label in {(wording["text"], wording["label"]) for wording in wordings}:
        shown = (text, label) in marked if label else text in task.document.text and text not in mentions
        if shown and len(text) <= MAX_WORDING and text.isprintable() and text.strip():
            share_wording(task.project, text, label)
