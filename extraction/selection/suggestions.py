"""Suggestions from several sources as one consistent set, and the places where two of them disagree."""

from collections.abc import Container, Sequence
from dataclasses import dataclass

from extraction.spans import Answer, Span


def _inside(span: Span, other: Span) -> bool:
    return other.start <= span.start and span.end <= other.end and len(span) < len(other)


def merged(
    whole: Answer,
    model: Answer,
    rules: Sequence[Span],
    *,
    nests: bool = True,
    llm: Answer | None = None,
    shared: Container[str] = (),
) -> Answer:
    """Merge suggestions.

    `whole` stands as it is, and the rest fill what it leaves, surest first. The hits of the rules whose sources are
    in `shared` go before those: a person chose them, and may have done so to correct the model. They give way only to
    a longer entity around them, as 北京 does to 北京大学.

    Only the model's entities may overlap, and only each other. A relation stays where both of its ends do.
    """
    llm = llm or Answer()
    taken = {at for span in whole.entities for at in range(span.start, span.end)}
    by_model: set[int] = set()
    kept, own = [], {span: span for span in model.entities}
    offered = [*model.entities, *llm.entities, *rules]
    chosen = [
        span for span in rules if span.source in shared and not any(_inside(span, other) for other in offered)
    ]
    # Where the model says the same, its entity stands, with its attributes and its right to nest.
    chosen = [own.get(span, span) for span in chosen]
    for span in dict.fromkeys([*chosen, *sorted(offered, key=lambda span: -(span.confidence or 0))]):
        places = range(span.start, span.end)
        may_nest = nests and span in own
        if taken.isdisjoint(places) and (may_nest or by_model.isdisjoint(places)):
            (by_model if may_nest else taken).update(places)
            kept.append(span)
    entities = [*whole.entities, *sorted(kept)]
    links = [link for source in (model, llm) for link in source.with_entities(entities).relations]
    return Answer(entities, list(dict.fromkeys([*whole.relations, *links])))


@dataclass
class Disagreement:
    """A stretch that the model and the language model have both marked, in different ways."""

    start: int
    end: int
    model: list[Span]
    llm: list[Span]


def disagreements(model: Sequence[Span], llm: Sequence[Span], shown: Sequence[Span]) -> list[Disagreement]:
    """Find where the two disagree, but for stretches in which another source's entity is shown."""
    ours, theirs, places = set(model), set(llm), list[Disagreement]()
    if not ours or not theirs:
        return []
    for span in sorted(ours ^ theirs):
        if not places or places[-1].end <= span.start:
            places.append(Disagreement(span.start, span.end, [], []))
        places[-1].end = max(places[-1].end, span.end)
        (places[-1].model if span in ours else places[-1].llm).append(span)
    others = (span for span in shown if span.source == "import" or not (span in ours or span in theirs))
    settled = {at for span in others for at in range(span.start, span.end)}
    return [
        each for each in places if each.model and each.llm and settled.isdisjoint(range(each.start, each.end))
    ]
