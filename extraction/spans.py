"""Span, Relation, Category and Example: the shared words. Offsets are code points, end excluded."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """Two spans are equal when their offsets and label are."""

    start: int
    end: int
    label: str
    confidence: float | None = field(default=None, compare=False)
    source: str = field(default="", compare=False)
    attributes: Mapping[str, str] = field(default_factory=dict, compare=False)
    # For each attribute whose value a machine chose, how sure it is.
    attribute_confidence: Mapping[str, float] = field(default_factory=dict, compare=False)

    def __len__(self) -> int:
        return self.end - self.start

    def overlaps(self, other: "Span") -> bool:
        """Say whether two spans share a character."""
        return self.start < other.end and other.start < self.end


@dataclass(frozen=True, order=True, slots=True)
class Relation:
    head: int  # positions in the list of entities
    tail: int
    label: str
    confidence: float | None = field(default=None, compare=False)


@dataclass(frozen=True, order=True, slots=True)
class Category:
    """A label of the whole document."""

    label: str
    confidence: float | None = field(default=None, compare=False)


@dataclass(slots=True)
class Answer:
    """What one person or machine marked in a text."""

    entities: Sequence[Span] = ()
    relations: Sequence[Relation] = ()
    author: str = ""
    categories: Sequence[Category] = ()

    def triples(self) -> set[tuple[Span, str, Span]]:
        """Give the relations by their ends, so that they compare whatever the order of the entities."""
        return {(self.entities[r.head], r.label, self.entities[r.tail]) for r in self.relations}

    def with_entities(self, entities: Sequence[Span]) -> "Answer":
        """Keep these entities, and the relations whose ends are both among them."""
        place = {span: index for index, span in enumerate(entities)}
        ends = ((link, self.entities[link.head], self.entities[link.tail]) for link in self.relations)
        relations = [
            replace(link, head=place[head], tail=place[tail])
            for link, head, tail in ends
            if head in place and tail in place
        ]
        return Answer(entities, relations, self.author, self.categories)

    def in_order(self) -> "Answer":
        """Sort the entities by their place, with the relations following."""
        return self.with_entities(sorted(self.entities))


@dataclass(slots=True)
class Example:
    """A text with what is known about it."""

    text: str
    entities: Sequence[Span] = ()
    relations: Sequence[Relation] = ()
    id: str | int | None = None
    meta: dict[str, Any] = field(default_factory=dict)
    labelled: bool = True  # False: nobody has looked, so no entities does not mean that there are none
    unknown_labels: frozenset[str] = frozenset()  # labels that nobody looked for in this text
    annotations: Sequence[Answer] = ()  # each author's own answer
    categories: Sequence[Category] = ()
    status: str = ""
    split: str = ""
    review: str = ""
    model: int | str = ""  # of machine work: the model's version, or else the name of its source
    # Nearly the same as a dev document, so a model that is scored on dev must not learn it.
    near_dev: bool = False
    # In an answer to one-span questions: the only stretches that were looked at, as start and end.
    settled: Sequence[tuple[int, int]] = ()
    line: int | None = field(default=None, compare=False)  # where it stood in its file
    file: str = field(default="", compare=False)  # inside an archive
    in_array: bool = field(default=False, compare=False)  # then `line` counts records

    @property
    def answer(self) -> Answer:
        return Answer(self.entities, self.relations, categories=self.categories)

    def with_answer(self, answer: Answer) -> "Example":
        """Give the same document with other entities, relations and categories."""
        return replace(
            self, entities=answer.entities, relations=answer.relations, categories=answer.categories
        )

    def knowable(self, predicted: Iterable[Span]) -> set[Span]:
        """Keep the predictions that can be judged here: those whose label somebody looked for."""
        return {span for span in predicted if span.label not in self.unknown_labels}


def without_overlaps(preferred_first: Iterable[Span]) -> list[Span]:
    """Keep each span that overlaps none kept before it. The result is in text order."""
    taken: set[int] = set()
    kept = []
    for span in preferred_first:
        places = range(span.start, span.end)
        if taken.isdisjoint(places):
            taken.update(places)
            kept.append(span)
    return sorted(kept)


def flatten(spans: Iterable[Span]) -> list[Span]:
    """Keep what one tag a token can hold: of overlapping spans, the longer."""
    return without_overlaps(sorted(spans, key=lambda span: (-len(span), span)))
