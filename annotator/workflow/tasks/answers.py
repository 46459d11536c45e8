"""Reading an answer that the editor or a program has sent, and checking it against the project's rules."""

from collections.abc import Mapping
from dataclasses import replace
from typing import Any, TypeVar

from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import with_defaults
from annotator.projects.labels import LabelSet, allowed_pairs, label_set
from annotator.workflow.models import Assignment, Task
from annotator.workflow.purposes.base import plain_source, starting_point
from extraction.errors import Refused
from extraction.records import expect, parse_answer
from extraction.spans import Answer, Relation, Span

T = TypeVar("T")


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
            starting_point(task).answer,
            *(each.answer(labels) for each in task.document.annotations.all()),
        ]
        if new := odd.difference(*(each.triples() for each in known)):
            head, name, tail = min(new)
            message = _("The relation %(name)s cannot go from %(head)s to %(tail)s.")
            error = Refused("relation_ends", message, name=name, head=head.label, tail=tail.label)
            raise error.at(field="relations")


def _merged(own: set[T], old: set[T], new: set[T]) -> set[T]:
    return (own - (old - new)) | (new - old)


def _caught_up(labels: LabelSet, answer: Answer, offered: Answer, now: Answer) -> Answer:
    """With what a fix or another task has changed since this one was handed out. In a clash, this one wins."""
    own, old, new = (
        {span: with_defaults(labels.named(span.label), {}) | dict(span.attributes) for span in each.entities}
        for each in (answer, offered, now)
    )

    def attributes(span: Span) -> Mapping[str, str]:
        if span not in own or span not in old:
            return span.attributes
        changed = {name for name in own[span] | old[span] if own[span].get(name) != old[span].get(name)}
        theirs = {name: value for name, value in new[span].items() if name not in changed}
        return theirs | {name: value for name, value in own[span].items() if name in changed}

    spans = _merged(set(own), set(old), set(new))
    places = {span: at for at, span in enumerate(sorted(spans))}
    relations = [
        Relation(places[head], places[tail], label)
        for head, label, tail in sorted(_merged(answer.triples(), offered.triples(), now.triples()))
        if head in places and tail in places
    ]
    return Answer([replace(span, attributes=attributes(span)) for span in places], relations)


def read_draft(task: Task, data: Any) -> Answer:
    """With each attribute's default filled in. Suggestions keep their source and confidence."""
    expect(expect(data, dict, "body").get("entities"), list, "entities")  # an empty body is no "nothing here"
    sent, labels = parse_answer(task.document.text, data), label_set(task.project)
    entities = [
        replace(span, attributes=with_defaults(labels.named(span.label), span.attributes))
        for span in sent.entities
    ]
    return Answer(entities, sent.relations)


def read_answer(assignment: Assignment, data: Any) -> Answer:
    """For a submit. The server says where each entity came from, whatever the client claims."""
    task = assignment.task
    project, sent = task.project, read_draft(task, data)
    labels = label_set(project)
    start = labels.unpack(assignment.offered, assignment.offered_relations)
    offered = {span: span.source for span in start.entities}
    entities = [
        replace(s, confidence=None, source=plain_source(offered.get(s) or "person")) for s in sent.entities
    ]
    if not project.options.allow_overlaps:
        _check_overlaps(entities, offered)
    _check_ends(task, sent)
    answer = Answer(entities, [replace(relation, confidence=None) for relation in sent.relations]).in_order()
    if task.purpose in (Task.Purpose.BACKFILL, Task.Purpose.REVIEW) and task.state != Task.State.DONE:
        # Accepted work is not locked for them.
        return _caught_up(labels, answer, start, starting_point(task).answer)
    return answer
