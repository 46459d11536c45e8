"""Reading an answer that the editor or a program has sent, and checking it against the project's rules."""

from collections.abc import Set
from dataclasses import replace
from typing import Any

from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import with_defaults
from annotator.projects.labels import allowed_pairs, label_set
from annotator.workflow.models import Task, Turn
from annotator.workflow.starting import plain_source, start_of
from extraction.errors import Refused
from extraction.records import expect, parse_answer
from extraction.spans import Answer, Span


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
        known = [start_of(task).answer, *(each.answer(labels) for each in task.document.annotations.all())]
        if new := odd.difference(*(each.triples() for each in known)):
            head, name, tail = min(new)
            message = _("The relation %(name)s cannot go from %(head)s to %(tail)s.")
            error = Refused("relation_ends", message, name=name, head=head.label, tail=tail.label)
            raise error.at(field="relations")


def _caught_up(answer: Answer, offered: Set[Span], now: Answer) -> Answer:
    """With the entities that a fix or another task has added or removed since this one was handed out."""
    gone, new = offered - set(now.entities), set(now.entities) - offered
    entities = sorted((set(answer.entities) - gone) | new)
    ours, theirs = answer.with_entities(entities), now.with_entities(entities)
    brought = [r for r in theirs.relations if new & {entities[r.head], entities[r.tail]}]
    return Answer(entities, list(dict.fromkeys([*ours.relations, *brought])))


def read_draft(task: Task, data: Any) -> Answer:
    """With each attribute's default filled in. Suggestions keep their source and confidence."""
    expect(expect(data, dict, "body").get("entities"), list, "entities")  # an empty body is no "nothing here"
    sent, labels = parse_answer(task.document.text, data), label_set(task.project)
    entities = [
        replace(span, attributes=with_defaults(labels.named(span.label), span.attributes))
        for span in sent.entities
    ]
    return Answer(entities, sent.relations)


def read_answer(turn: Turn, data: Any) -> Answer:
    """For a submit. The server says where each entity came from, whatever the client claims."""
    task = turn.task
    project, sent = task.project, read_draft(task, data)
    offered = {span: span.source for span in label_set(project).unpack(turn.offered, []).entities}
    entities = [
        replace(s, confidence=None, source=plain_source(offered.get(s) or "person")) for s in sent.entities
    ]
    if not project.options.allow_overlaps:
        _check_overlaps(entities, offered)
    _check_ends(task, sent)
    answer = Answer(entities, [replace(relation, confidence=None) for relation in sent.relations]).in_order()
    if task.purpose in (Task.Purpose.BACKFILL, Task.Purpose.REVIEW) and task.state != Task.State.DONE:
        return _caught_up(
            answer, offered.keys(), start_of(task).answer
        )  # accepted work is not locked for them
    return answer
