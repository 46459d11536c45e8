"""A lead's fix: one more revision of a document, outside any task. Callers log it."""

from collections.abc import Callable, Iterable, Sequence

from annotator.corpus.models import Annotation, Document
from annotator.guidelines.selectors import version_in_force
from annotator.projects.labels import label_set
from annotator.projects.models import Member
from extraction.quality.agreement import agree
from extraction.spans import Answer, Relation, Span


def with_entity(answer: Answer, new: Span | None, instead_of: Sequence[Span]) -> Answer:
    """The relations of the replaced entities pass to the new one, or go with them if there is none."""
    entities = sorted(
        {span for span in answer.entities if span not in [*instead_of, new]} | ({new} if new else set())
    )
    places = {span: at for at, span in enumerate(entities)}
    if new:
        places |= dict.fromkeys(instead_of, places[new])
    relations = {
        Relation(places[head], places[tail], label)
        for head, label, tail in answer.triples()
        if head in places and tail in places and places[head] != places[tail]
    }
    return Answer(entities, sorted(relations))


def with_relations(
    answer: Answer, ends: set[Span | None], source: Iterable[tuple[Span, str, Span]]
) -> Answer:
    """Between these two entities, the source's relations in place of its own."""
    triples = [each for each in answer.triples() if {each[0], each[2]} != ends]
    triples += [each for each in source if {each[0], each[2]} == ends and ends <= set(answer.entities)]
    at = answer.entities.index
    return Answer(
        answer.entities, sorted(Relation(at(head), at(tail), label) for head, label, tail in triples)
    )


def revise(member: Member, document_id: int, change: Callable[[Answer], Answer]) -> tuple[int, int] | None:
    """Inside a transaction. Returns the ids of the old and the new final revision, or None if they would agree."""
    labels = label_set(member.project)
    old = Document.objects.select_for_update().only("final").get(pk=document_id).final
    if old is None or agree(answer := change(old.answer(labels)), old.answer(labels)):
        return None
    entities, relations = labels.pack(answer)
    new = Annotation.objects.create(
        document_id=document_id,
        author=member.user,
        purpose="fix",
        entities=entities,
        relations=relations,
        covered=old.covered,
        guideline_version=version_in_force(member.project_id),
    )
    Document.objects.filter(pk=document_id).update(final=new)
    return old.pk, new.pk
