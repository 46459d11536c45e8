"""Suggestions from several sources as one consistent set."""

from collections.abc import Sequence

from extraction.spans import Answer, Span


def merged(whole: Answer, model: Answer, others: Sequence[Span], *, nests: bool = True) -> Answer:
    """Merge suggestions.

    `whole` stands as it is, and the rest fill what it leaves, surest first.

    Only the model's entities may overlap, and only each other. Its relations stay where both ends do.
    """
    taken = {at for span in whole.entities for at in range(span.start, span.end)}
    by_model: set[int] = set()
    kept, own = [], set(model.entities)
    for span in dict.fromkeys(sorted([*model.entities, *others], key=lambda span: -(span.confidence or 0))):
        places = range(span.start, span.end)
        may_nest = nests and span in own
        if taken.isdisjoint(places) and (may_nest or by_model.isdisjoint(places)):
            (by_model if may_nest else taken).update(places)
            kept.append(span)
    entities = [*whole.entities, *sorted(kept)]
    links = model.with_entities(entities).relations
    return Answer(entities, list(dict.fromkeys([*whole.relations, *links])))
