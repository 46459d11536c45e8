"""Likely errors in finished work: what a model that never saw a text doubts, and wordings labelled unevenly."""

from bisect import bisect_left, bisect_right
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence, Set
from dataclasses import dataclass, field
from itertools import accumulate
from typing import TYPE_CHECKING, Any

import ahocorasick

from extraction.spans import Example, Span, flatten
from extraction.tags import spans_to_tags
from extraction.text import inside_word

if TYPE_CHECKING:
    from numpy.typing import NDArray

LEFT_OUT, CUT = "left_out", "cut"


def doubt(
    spans: Iterable[Span], tags: Sequence[str], probabilities: "NDArray[Any]", unknown: Set[str] = frozenset()
) -> float:
    """Score a text's labels.

    From 0 to 1: how unlikely an out-of-fold model finds the given tag of a text's worst token.

    `spans` count tokens, and `chances` is (tokens, tags) in BIOES. `unknown` labels were not looked for.
    """
    columns = {tag: at for at, tag in enumerate(tags)}
    outside = [at for at, tag in enumerate(tags) if tag == "O" or tag[2:] in unknown]
    given = [
        probabilities[at, outside if tag == "O" else [columns[tag]]].sum()
        for at, tag in enumerate(spans_to_tags(flatten(spans), len(probabilities), "BIOES"))
        if tag in columns  # a label that the other folds lack is no evidence
    ]
    return 1 - float(min(given, default=1))


class EntityIndex:
    """A text's entities, to be asked about many stretches without going through them all each time."""

    def __init__(self, entities: Iterable[Span]) -> None:
        self.spans = sorted(entities, key=lambda span: span.start)
        self._starts = [span.start for span in self.spans]
        self._reach = list(accumulate((span.end for span in self.spans), max))  # the furthest end so far

    def touching(self, start: int, end: int) -> list[Span]:
        """List the entities that share a character with a stretch."""
        first, last = bisect_right(self._reach, start), bisect_left(self._starts, end)
        return [span for span in self.spans[first:last] if span.end > start]

    def starting_in(self, start: int, end: int) -> list[Span]:
        """List the entities that start inside a stretch."""
        return self.spans[bisect_left(self._starts, start) : bisect_left(self._starts, end)]

    def reaches_over(self, place: int) -> bool:
        """Say whether an entity starts before a place and ends after it."""
        before = bisect_left(self._starts, place)
        return before > 0 and self._reach[before - 1] > place


def reading(text: str, entities: EntityIndex, start: int, end: int) -> tuple[str, str] | None:
    """Say how a stretch is labelled: ("label", name), cut in pieces or left out.

    None where it is part of something else.
    """
    if inside_word(text, start) or inside_word(text, end):
        return None
    inside = entities.starting_in(start, end)
    if exact := [span for span in inside if (span.start, span.end) == (start, end)]:
        return "label", exact[0].label
    if entities.reaches_over(start) or entities.reaches_over(end):
        return None
    return (CUT if inside else LEFT_OUT), ""


@dataclass
class Wording:
    text: str
    labels: Counter[str] = field(default_factory=Counter)
    left_out: int = 0
    cut: int = 0

    @property
    def odd(self) -> int:
        """Occurrences that differ from its usual label."""
        return self.labels.total() - max(self.labels.values()) + self.left_out + self.cut

    @property
    def suspicion(self) -> float:
        """A few exceptions to a firm habit rank above a word that is seldom an entity."""
        usual = max(self.labels.values())
        return min(self.odd, usual) * usual / (usual + self.odd)


def _occurrences(
    wordings: Iterable[str], examples: Sequence[Example]
) -> Iterator[tuple[Example, EntityIndex, str, int]]:
    automaton = ahocorasick.Automaton()
    for wording in wordings:
        automaton.add_word(wording, wording)
    automaton.make_automaton()
    for example in examples if len(automaton) else ():
        entities = EntityIndex(example.entities)
        for last, wording in automaton.iter(example.text):
            yield example, entities, wording, last + 1


def uneven_wordings(examples: Sequence[Example]) -> list[Wording]:
    """Find wordings that are labelled differently, left out elsewhere or cut in pieces; the likeliest errors first."""
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for span in example.entities:
            labels[example.text[span.start : span.end]][span.label] += 1
    found = {text: Wording(text, counts) for text, counts in labels.items()}
    for example, entities, text, end in _occurrences((text for text in found if len(text) > 1), examples):
        if not example.unknown_labels.issuperset(labels[text]):
            how = reading(example.text, entities, end - len(text), end)
            found[text].left_out += how == (LEFT_OUT, "")
            found[text].cut += how == (CUT, "")
    return sorted(
        (each for each in found.values() if each.odd), key=lambda each: (-each.suspicion, each.text)
    )
