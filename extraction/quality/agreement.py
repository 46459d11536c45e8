"""Agreement between people who labelled the same texts."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import combinations

from extraction.quality.corrections import Change, entity_changes
from extraction.quality.scores import Tally, length_class, lenient_tally
from extraction.spans import Answer, Span, flatten
from extraction.tags import spans_to_tags
from extraction.text import UNSPACED

Mark = tuple[Span, frozenset[tuple[str, str]]]  # an entity with its attributes
_TOKEN = re.compile(f"[^\\W{UNSPACED}]+|\\S")  # a word of a spaced script, or one character


def marks(answer: Answer) -> set[Mark]:
    """Give an answer's entities with their attributes, as a set."""
    return {(span, frozenset(span.attributes.items())) for span in answer.entities}


def agree(first: Answer, second: Answer) -> bool:
    """Say whether two answers have the same entities, attributes, relations and categories."""
    same_categories = set(first.categories) == set(second.categories)
    return same_categories and marks(first) == marks(second) and first.triples() == second.triples()


def common_ground(opinions: Sequence[Answer]) -> Answer:
    """Keep what every opinion has."""
    entities = sorted(span for span, _attributes in set.intersection(*map(marks, opinions)))
    triples = set.intersection(*(opinion.triples() for opinion in opinions))
    first = opinions[0].with_entities(entities)
    shared = [r for r in first.relations if (entities[r.head], r.label, entities[r.tail]) in triples]
    categories = set(first.categories).intersection(*(opinion.categories for opinion in opinions))
    return Answer(entities, sorted(shared), categories=tuple(sorted(categories)))


def pairs_of(opinions: Sequence[Answer]) -> Iterator[tuple[Answer, Answer]]:
    """Yield every pair of opinions."""
    return combinations(sorted(opinions, key=lambda answer: answer.author), 2)


def strict_tally(opinions: Sequence[Answer]) -> Tally:
    """Count matches of offsets, label and attributes on one document, summed over every pair of opinions."""
    return sum((Tally.of(marks(first), marks(second)) for first, second in pairs_of(opinions)), Tally())


def category_tally(opinions: Sequence[Answer]) -> Tally:
    """Count the matches of one document's categories, summed over every pair of opinions."""
    pairs = pairs_of(opinions)
    return sum((Tally.of(set(first.categories), set(second.categories)) for first, second in pairs), Tally())


def token_tags(text: str, answers: Sequence[Answer]) -> list[list[str]]:
    """Write each answer as one BIO tag a token. Of overlapping entities, the longer counts."""
    edges = [token.span() for token in _TOKEN.finditer(text)]
    starts, ends = [start for start, _end in edges], [end for _start, end in edges]
    tagged = []
    for answer in answers:
        spans = [
            Span(bisect_right(ends, s.start), bisect_left(starts, s.end), s.label) for s in answer.entities
        ]
        tagged.append(spans_to_tags(flatten(s for s in spans if s.end > s.start), len(edges), "BIO"))
    return tagged


def kappa(table: Counter[tuple[str, str]]) -> float | None:
    """Compute Cohen's kappa from the counts of each pair of tags."""
    rows: Counter[str] = Counter()
    columns: Counter[str] = Counter()
    for (first, second), count in table.items():
        rows[first] += count
        columns[second] += count
    total, chance = table.total(), sum(rows[tag] * columns[tag] for tag in rows)
    observed = total * sum(table[tag, tag] for tag in rows)
    return (observed - chance) / (total**2 - chance) if total**2 > chance else None


# What a count belongs to, such as ("label", "ORG") or ("pair", "a", "b").
Facet = tuple[str, ...]


@dataclass
class Comparison:
    """Everything that is counted about the opinions on one document, summed over every pair of them."""

    tallies: defaultdict[Facet, Tally] = field(default_factory=lambda: defaultdict(Tally))
    counts: Counter[Facet] = field(default_factory=Counter)  # by kind, wording and pair of labels
    tags: Counter[tuple[str, str]] = field(default_factory=Counter)

    def count_entities(self, first: Answer, second: Answer) -> None:
        """Add one pair's entities to the tallies."""
        ours, theirs = marks(first), marks(second)
        for facet in (("strict",), ("pair", first.author, second.author)):
            self.tallies[facet] += Tally.of(ours, theirs)
        edges = [{(span.start, span.end) for span in answer.entities} for answer in (first, second)]
        self.tallies["boundary",] += Tally.of(*edges)
        self.tallies["lenient",] += lenient_tally(set(first.entities), set(second.entities))
        for mark in ours | theirs:
            span, one = mark[0], Tally(mark in ours and mark in theirs, mark in ours, mark in theirs)
            self.tallies["label", span.label] += one
            self.tallies["length", length_class(span)] += one
            if one.matched:
                self.counts["confusion", span.label, span.label] += 1

    def count_relations(self, first: Answer, second: Answer) -> None:
        """Add one pair's relations to the tallies."""
        ours, theirs = first.triples(), second.triples()
        for link in ours | theirs:
            one = Tally(link in ours and link in theirs, link in ours, link in theirs)
            self.tallies["relations",] += one
            self.tallies["relation", link[1]] += one

    def count_categories(self, first: Answer, second: Answer) -> None:
        """Add one pair's categories to the tallies."""
        ours, theirs = set(first.categories), set(second.categories)
        for category in ours | theirs:
            one = Tally.of(ours & {category}, theirs & {category})
            self.tallies["categories",] += one
            self.tallies["category", category.label] += one

    def count_difference(self, text: str, change: Change) -> None:
        """Count one disagreement."""
        spans = [span for span in (change.before, change.after) if span is not None]
        labels = sorted(span.label for span in spans)
        if len(labels) == 1:  # the other opinion has nothing here
            labels.append("")
        widest = max(spans, key=len)
        # Neither opinion is the truth, so what only one has is missed by the other.
        self.counts["kind", "missed" if change.kind == "spurious" else change.kind] += 1
        self.counts["confusion", *labels] += 1
        self.counts["wording", text[widest.start : widest.end]] += 1


def compare(text: str, opinions: Sequence[Answer]) -> Comparison:
    """Compare every pair of opinions on one text."""
    found = Comparison()
    ordered = sorted(opinions, key=lambda answer: answer.author)
    for first, second in combinations(ordered, 2):
        found.count_entities(first, second)
        found.count_relations(first, second)
        found.count_categories(first, second)
        for change in entity_changes(first, second):
            found.count_difference(text, change)
    for ours, theirs in combinations(token_tags(text, ordered), 2):
        found.tags.update(zip(ours, theirs, strict=True))
    return found
