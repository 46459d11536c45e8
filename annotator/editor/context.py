"""What the editor shows around a task: its draft, metadata, neighbours, answers and precedents."""

import re
from collections import Counter
from typing import Any

from django.db.models.functions import Left, Right

from annotator.corpus.models import Document
from annotator.corpus.selectors import visible
from annotator.editor.shared_mentions import may_share
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.purposes.base import StartingPoint
from annotator.workflow.tasks.answers import plain_source
from annotator.workflow.tasks.drafts import show_draft
from annotator.workflow.tasks.requirements import required_groups
from extraction.formats.preparing.layout import parts_of
from extraction.records import dump_answer
from extraction.spans import Answer

NEIGHBOUR = 150  # characters
PRECEDENTS = 300  # documents


def _neighbours(document: Document) -> dict[str, str | None]:
    # Passages share a split, unless one turned out to be a copy of a gold text; that one stays unseen.
    siblings = Document.objects.filter(parent=document.parent_id, split=document.split).order_by("offset")
    before = siblings.filter(offset__lt=document.offset).values_list(Right("text", NEIGHBOUR), flat=True)
    after = siblings.filter(offset__gt=document.offset).values_list(Left("text", NEIGHBOUR), flat=True)
    return {"before": before.last(), "after": after.first()}


def show_answer(project: Project, answer: Answer) -> dict[str, Any]:
    """Write a task's answer. Where the project has categories it always lists them, so a program can send it back."""
    return ({"categories": []} if label_set(project).categories else {}) | dump_answer(answer)


def show_task(start: StartingPoint, assignment: Assignment) -> dict[str, Any]:
    """Write a task as the API gives it. It makes a query only for a passage, or a task that is kept for someone."""
    task, document, purpose = start.task, start.task.document, purpose_of(start.task)
    shown: dict[str, Any] = {
        "id": task.pk,
        "purpose": purpose.shown_as,
        "batch": task.batch_id,
        "reason": task.reason,
    }
    shown |= {"document": {"id": document.pk, "text": document.text}, "without_suggestions": None}
    shown |= show_answer(task.project, start.answer) | dict(start.extras)
    if required := required_groups(task):
        shown["required_groups"] = required
    for entity in shown["entities"]:
        if "source" in entity:
            entity["source"] = plain_source(entity["source"])
    names = (name.strip() for name in re.split("[,，、]", task.project.options.shown_meta))
    shown["document"]["meta"] = {name: document.meta[name] for name in names if name in document.meta}
    if layout := parts_of(document.meta):
        shown["document"]["layout"] = layout
    if task.state == Task.State.AT_HAND:
        shown["at_hand"] = True
    if document.parent_id:
        shown["document"] |= _neighbours(document)
    if task.assignee_id and (asked := task.questions.order_by("id").values("start", "end", "text", "answer")):
        shown["questions"] = list(asked)
    if (draft := show_draft(assignment)) and "categories" in shown:
        draft.setdefault("categories", [])
    shown["stamp"] = str(task.project.stamp)  # an open page reads the labels again when it changes
    return shown | {
        "blind": purpose.stands_alone(task),
        "shares_wordings": may_share(task),
        "draft": draft,
        "version": assignment.draft_version,
    }


def precedents(task: Task, wording: str) -> dict[str, Any]:
    """Count how the latest accepted documents that contain this wording label it."""
    if purpose_of(task).stands_alone(task):
        return {"hidden": True, "labels": [], "unlabelled": 0}
    known = label_set(task.project)
    names = known.names
    accepted = visible(task.project).filter(status=Document.Status.ACCEPTED, text__contains=wording)
    rows = (
        accepted.exclude(pk=task.document_id)
        .exclude(review=Document.Review.MACHINE)
        .order_by("-id")
        .values_list("text", "final__entities", "final__covered")
    )
    counts: Counter[str] = Counter()
    unlabelled = 0
    for text, entities, covered in rows[:PRECEDENTS]:
        found = [e for e in entities or [] if text[e["start"] : e["end"]] == wording and e["label"] in names]
        counts.update(names[entity["label"]] for entity in found)
        if not known.unknown(covered or ()):  # or it may have a label that nobody had looked for yet
            unlabelled += max(text.count(wording) - len(found), 0)
    labels = [{"label": label, "count": count} for label, count in counts.most_common()]
    return {"hidden": False, "labels": labels, "unlabelled": unlabelled}
