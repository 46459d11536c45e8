"""Reading an answer that the editor or a program has sent, and checking it against the project's rules."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import check_values, with_defaults
from annotator.projects.codes import check_codes, unlisted_codes
from annotator.projects.labels import allowed_pairs, label_set
from annotator.projects.models import Label
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes import purpose_of
from annotator.workflow.tasks.requirements import check_categories, check_required_attributes
from extraction.errors import Refused
from extraction.records import expect, parse_answer
from extraction.spans import Answer, Category, Span


def _check_overlaps(entities: list[Span], offered: dict[Span, str]) -> None:
    """Overlaps that came with an import may stay; no new one may be drawn."""
    reach: dict[bool, Span] = {}  # of new and of offered spans so far, the one that ends last
    for span in sorted(entities):
        new = span not in offered
        if any(span.overlaps(other) for other_is_new, other in reach.items() if new or other_is_new):
            message = _("The entity %(start)s–%(end)s overlaps another, which this project does not allow.")
            raise Refused("overlap", message, start=span.start, end=span.end).at(field="entities")
        reach[new] = max(span, reach.get(new, span), key=lambda each: each.end)


def _check_ends(task: Task, answer: Answer) -> None:
    """A relation that the document came with may stay; no new one may join labels that it does not allow."""
    allowed = allowed_pairs(task.project) if answer.relations else {}
    odd = {
        (head, name, tail)
        for head, name, tail in answer.triples()
        if name in allowed and (head.label, tail.label) not in allowed[name]
    }
    if odd:
        labels = label_set(task.project)
        known = [
            purpose_of(task).start(task).answer,
            *(each.answer(labels) for each in task.document.annotations.all()),
        ]
        if new := odd.difference(*(each.triples() for each in known)):
            head, name, tail = min(new)
            message = _("The relation %(name)s cannot go from %(head)s to %(tail)s.")
            error = Refused("relation_ends", message, name=name, head=head.label, tail=tail.label)
            raise error.at(field="relations")


def plain_source(source: str) -> str:
    """Leave out of a suggestion's source the rule's number, which only the rules page needs."""
    return "rules" if source.startswith("rules:") else source


def _attributes(assignment: Assignment, label: Label, given: Mapping[str, str]) -> dict[str, str]:
    """Fill in the defaults. A value that the label no longer allows may stay where the document came with it."""
    values, project = with_defaults(label, given), assignment.task.project
    if odd := (given.items() - values.items()) | unlisted_codes(project, label, given).items():
        stored = assignment.task.document.annotations.values_list("entities", flat=True)
        came_with = {
            pair
            for rows in (assignment.offered, *stored)
            for row in rows
            for pair in row.get("attributes", {}).items()
        }
        check_values(label, dict(odd - came_with))
        check_codes(project, label, dict(odd - came_with))
    return values | dict(given)


def read_draft(assignment: Assignment, data: Any) -> Answer:
    """Read an unfinished answer. Suggestions keep their source and confidence."""
    expect(expect(data, dict, "body").get("entities"), list, "entities")  # an empty body is no "nothing here"
    sent, labels = parse_answer(assignment.task.document.text, data), label_set(assignment.task.project)
    entities = [
        replace(span, attributes=_attributes(assignment, labels.named(span.label), span.attributes))
        for span in sent.entities
    ]
    if data.get("categories") is None:
        return Answer(entities, sent.relations, categories=_standing_categories(assignment))
    expect(data["categories"], list, "categories")  # or an empty string would erase them
    for category in sent.categories:
        labels.id_of(category.label, Label.Kind.CATEGORY)
    return Answer(entities, sent.relations, categories=sent.categories)


def _standing_categories(assignment: Assignment) -> Sequence[Category]:
    task = assignment.task
    return purpose_of(task).standing_categories(assignment) if label_set(task.project).categories else ()


def _looked_for(task: Task, sent: Answer, data: Any, covered: list[int] | None) -> list[int]:
    """A program that says nothing of categories has not looked for them, so they are unknown and not absent."""
    labels = label_set(task.project)
    covered = labels.covered() if covered is None else covered
    if data.get("categories") is not None:
        return covered
    kept = {labels.named(category.label, Label.Kind.CATEGORY).group for category in sent.categories}
    newer = labels.unknown(task.based_on.covered) if kept and task.based_on else frozenset()
    unsaid = {label.pk for label in labels.categories if label.group not in kept or label.name in newer}
    return [pk for pk in covered if pk not in unsaid]


def read_answer(assignment: Assignment, data: Any, covered: list[int] | None) -> tuple[Answer, list[int]]:
    """Read a submitted answer, and the ids of the labels that it has looked for.

    The server says where each entity came from, whatever the client claims.
    """
    task = assignment.task
    project, sent = task.project, purpose_of(task).completed(assignment, read_draft(assignment, data))
    labels = label_set(project)
    offered = {span: span.source for span in labels.unpack(assignment.offered, []).entities}
    entities = [
        replace(s, confidence=None, source=plain_source(offered.get(s) or "person"), attribute_confidence={})
        for s in sent.entities
    ]
    if not project.options.allow_overlaps:
        _check_overlaps(entities, offered)
    _check_ends(task, sent)
    covered = _looked_for(task, sent, data, covered)
    if data.get("categories") is not None:
        check_categories(task, sent, covered)
    check_required_attributes(task, sent)
    relations = [replace(relation, confidence=None) for relation in sent.relations]
    categories = sorted(Category(category.label) for category in sent.categories)
    return Answer(entities, relations, categories=categories).in_order(), covered
