"""A lead's fix: one more revision of a document, outside any task. Callers log it."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import replace

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.guidelines.selectors import version_in_force
from annotator.projects.comparison import comparable, same_answer
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Member
from extraction.spans import Answer, Category, Relation, Span


def answer_of(
    entities: Iterable[Span], triples: Iterable[tuple[Span, str, Span]], categories: Iterable[Category]
) -> Answer:
    """Build an answer in text order, leaving out the relations that have lost an end."""
    places = {span: at for at, span in enumerate(sorted(set(entities)))}
    relations = {
        Relation(places[head], places[tail], label)
        for head, label, tail in triples
        if head in places and tail in places
    }
    return Answer(list(places), sorted(relations), categories=sorted(set(categories)))


def with_entities(answer: Answer, changes: Sequence[tuple[Span | None, Sequence[Span]]]) -> Answer:
    """Replace each group of entities by one, to which their relations pass; or by none, and their relations go."""
    heirs = {old: new for new, group in changes for old in group}
    added = {new for new, _group in changes if new}
    kept = [span for span in answer.entities if span not in heirs and span not in added]
    moved = ((heirs.get(head, head), label, heirs.get(tail, tail)) for head, label, tail in answer.triples())
    triples = [(head, label, tail) for head, label, tail in moved if head and tail and head != tail]
    return answer_of([*kept, *added], triples, answer.categories)


def with_entity(answer: Answer, new: Span | None, instead_of: Sequence[Span]) -> Answer:
    """Make one such change."""
    return with_entities(answer, [(new, instead_of)])


def with_relations(
    answer: Answer, ends: set[Span | None], source: Iterable[tuple[Span, str, Span]]
) -> Answer:
    """Put the source's relations between these two entities in place of the answer's own."""
    triples = [each for each in answer.triples() if {each[0], each[2]} != ends]
    triples += [each for each in source if {each[0], each[2]} == ends]
    return answer_of(answer.entities, triples, answer.categories)


def with_categories(labels: LabelSet, answer: Answer, added: Iterable[str], removed: Iterable[str]) -> Answer:
    """Add and remove categories. One that is added takes the place of any that its group does not allow beside it."""
    rivals, new = labels.rivals(), set(added)
    taken = {rivals[name] for name in new if name in rivals}
    old = {category.label for category in answer.categories}.difference(removed)
    names = new | {name for name in old if rivals.get(name) not in taken}
    return replace(answer, categories=[Category(name) for name in sorted(names)])


def _merged[T](own: set[T], base: set[T], theirs: set[T]) -> set[T]:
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
    merged = answer_of(
        (replace(s, attributes=attributes(s)) for s in spans if s in mine or (s.start, s.end) not in marked),
        _merged(own.triples(), base.triples(), theirs.triples()),
        theirs.categories,
    )
    chosen, offered = ({category.label for category in each.categories} for each in (own, base))
    return with_categories(labels, merged, chosen - offered, offered - chosen)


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
    return Annotation.objects.create(
        document_id=old.document_id,
        author=lead.user,
        purpose="fix",
        **labels.pack(answer)._asdict(),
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
