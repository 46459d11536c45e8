"""A lead's fix: one more revision of a document, outside any task. Callers log it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.guidelines.selectors import version_in_force
from annotator.projects.comparison import comparable, same_answer
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Member
from extraction.spans import Answer, Relation, Span

T = TypeVar("T")


def answer_of(entities: Iterable[Span], triples: Iterable[tuple[Span, str, Span]]) -> Answer:
    """Build an answer in text order, leaving out the relations that have lost an end."""
    places = {span: at for at, span in enumerate(sorted(set(entities)))}
    relations = {
        Relation(places[head], places[tail], label)
        for head, label, tail in triples
        if head in places and tail in places
    }
    return Answer(list(places), sorted(relations))


def with_entity(answer: Answer, new: Span | None, instead_of: Sequence[Span]) -> Answer:
    """Replace entities by one, to which their relations pass; or with none, remove them and their relations."""
    kept = [span for span in answer.entities if span not in [*instead_of, new]]
    if new is None:
        return answer_of(kept, answer.triples())
    heirs = dict.fromkeys(instead_of, new)
    triples = [
        (heirs.get(head, head), label, heirs.get(tail, tail)) for head, label, tail in answer.triples()
    ]
    return answer_of([*kept, new], (triple for triple in triples if triple[0] != triple[2]))


def with_relations(
    answer: Answer, ends: set[Span | None], source: Iterable[tuple[Span, str, Span]]
) -> Answer:
    """Put the source's relations between these two entities in place of the answer's own."""
    triples = [each for each in answer.triples() if {each[0], each[2]} != ends]
    return answer_of(answer.entities, triples + [each for each in source if {each[0], each[2]} == ends])


def _merged(own: set[T], base: set[T], theirs: set[T]) -> set[T]:
    return (own - (base - theirs)) | (theirs - base)


def three_way_merge(labels: LabelSet, own: Answer, base: Answer, theirs: Answer) -> Answer:
    """Combine two sets of changes to one answer. Where both changed a span or an attribute, `own` wins."""
    mine, old, new = (
        {s: s.attributes for s in comparable(labels, each).entities} for each in (own, base, theirs)
    )

    def attributes(span: Span) -> Mapping[str, str]:
        if span not in mine or span not in old:
            return span.attributes
        changed = {name for name in {*mine[span], *old[span]} if mine[span].get(name) != old[span].get(name)}
        kept = {name: value for name, value in new[span].items() if name not in changed}
        return kept | {name: value for name, value in mine[span].items() if name in changed}

    marked = {(span.start, span.end) for span in mine.keys() - old.keys()}
    spans = _merged(set(own.entities), set(base.entities), set(theirs.entities))
    return answer_of(
        (replace(s, attributes=attributes(s)) for s in spans if s in mine or (s.start, s.end) not in marked),
        _merged(own.triples(), base.triples(), theirs.triples()),
    )


def locked_final(document_id: int) -> Annotation:
    """Read a labelled document's final revision, and keep it final until the transaction ends."""
    final = Document.objects.select_for_update(no_key=True).only("final").get(pk=document_id).final
    assert final is not None
    return final


def add_fix(lead: Member, old: Annotation, change: Callable[[Answer], Answer]) -> Annotation | None:
    """Store a lead's change to a revision, as one that is not yet final. None if it would change nothing."""
    labels = label_set(lead.project)
    answer = change(old.answer(labels))
    if same_answer(labels, answer, old.answer(labels)):
        return None
    entities, relations = labels.pack(answer)
    return Annotation.objects.create(
        document_id=old.document_id,
        author=lead.user,
        purpose="fix",
        entities=entities,
        relations=relations,
        covered=old.covered,
        guideline_version=version_in_force(lead.project_id),
    )


def revise(lead: Member, document_id: int, change: Callable[[Answer], Answer]) -> tuple[int, int] | None:
    """Fix a document's final revision, inside a transaction. Returns the old and the new one's id, if they differ."""
    old = locked_final(document_id)
    if (new := add_fix(lead, old, change)) is None:
        return None
    lifecycle.correct(document_id, new.pk)
    return old.pk, new.pk
