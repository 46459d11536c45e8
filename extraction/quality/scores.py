"""Compare sets, add counts, divide last. The same counts serve model scores and agreement."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence, Set
from dataclasses import dataclass
from typing import Any, NotRequired, TypedDict

from extraction.spans import Example, Span, flatten

LENGTHS = ("1-2", "3-5", "6+")


class TallyFigures(TypedDict):
    precision: float | None
    recall: float | None
    f1: float | None
    matched: int
    found: int
    expected: int


class AttributeFigures(TypedDict):
    """Over the entities that were found rightly."""

    entities: int
    accuracy: float
    values: dict[str, TallyFigures]


class Scores(TypedDict):
    strict: TallyFigures
    lenient: TallyFigures
    token: TallyFigures
    relations: TallyFigures
    nested_recall: float | None  # of entities that overlap a longer one
    documents: int
    labels: dict[str, TallyFigures]
    lengths: dict[str, TallyFigures]
    # These only where there are any.
    categories: NotRequired[TallyFigures]
    category_labels: NotRequired[dict[str, TallyFigures]]
    attributes: NotRequired[dict[str, AttributeFigures]]


@dataclass(frozen=True)
class Tally:
    matched: int = 0
    found: int = 0
    expected: int = 0

    @classmethod
    def of(cls, found: Set[Any], expected: Set[Any]) -> "Tally":
        """Count what was found, expected, and both."""
        return cls(len(found & expected), len(found), len(expected))

    def __add__(self, other: "Tally") -> "Tally":
        return Tally(self.matched + other.matched, self.found + other.found, self.expected + other.expected)

    @property
    def precision(self) -> float | None:
        return self.matched / self.found if self.found else None

    @property
    def recall(self) -> float | None:
        return self.matched / self.expected if self.expected else None

    @property
    def f1(self) -> float | None:
        """None when there was nothing to compare, which is neither good nor bad."""
        return 2 * self.matched / (self.found + self.expected) if self.found + self.expected else None

    def to_json(self) -> TallyFigures:
        """Give the counts with their ratios."""
        return TallyFigures(
            precision=self.precision,
            recall=self.recall,
            f1=self.f1,
            matched=self.matched,
            found=self.found,
            expected=self.expected,
        )


def length_class(span: Span) -> str:
    """Name the class of lengths that a span falls in."""
    return LENGTHS[(len(span) > 2) + (len(span) > 5)]


def pair_overlapping(ours: Iterable[Span], theirs: Iterable[Span]) -> list[tuple[Span, Span]]:
    """Pair spans that overlap, each at most once, in one sweep through the text."""
    left, right = (sorted(spans, key=lambda span: (span.end, span.start)) for spans in (ours, theirs))
    pairs, i, j = [], 0, 0
    while i < len(left) and j < len(right):
        if left[i].overlaps(right[j]):
            pairs.append((left[i], right[j]))
            i, j = i + 1, j + 1
        elif left[i].end <= right[j].start:
            i += 1
        else:
            j += 1
    return pairs


def lenient_tally(found: Set[Span], expected: Set[Span]) -> Tally:
    """Count lenient matches. A match needs the same label and one shared character."""
    extra, missed = found - expected, expected - found
    near = sum(
        len(pair_overlapping((s for s in extra if s.label == label), (s for s in missed if s.label == label)))
        for label in {span.label for span in extra}
    )
    return Tally(len(found & expected) + near, len(found), len(expected))


def _characters(spans: Iterable[Span]) -> set[tuple[int, str]]:
    return {(at, span.label) for span in spans for at in range(span.start, span.end)}


def scored_entities(truth: Example, guess: Example) -> tuple[set[Span], set[Span]]:
    """Give those found and those expected. A label that nobody looked for in a text is not scored there."""
    return truth.knowable(guess.entities), truth.knowable(truth.entities)


def _category_tallies(gold: Sequence[Example], predicted: Sequence[Example]) -> dict[str, Tally]:
    tallies: defaultdict[str, Tally] = defaultdict(Tally)
    for truth, guess in zip(gold, predicted, strict=True):
        found, expected = ({each.label for each in side.categories} for side in (guess, truth))
        for name in (found | expected) - truth.unknown_labels:
            tallies[name] += Tally(name in found and name in expected, name in found, name in expected)
    return dict(sorted(tallies.items()))


def _rightly_found(gold: Sequence[Example], predicted: Sequence[Example]) -> Iterator[tuple[Span, Span]]:
    for truth, guess in zip(gold, predicted, strict=True):
        found = {span: span for span in guess.entities}
        yield from ((span, found[span]) for span in truth.knowable(truth.entities) if span in found)


def _attribute_figures(gold: Sequence[Example], predicted: Sequence[Example]) -> dict[str, AttributeFigures]:
    """An attribute counts on every entity of a label that has it anywhere; both sides may leave it unsaid."""
    pairs, figures = list(_rightly_found(gold, predicted)), {}
    has = {(span.label, name) for pair in pairs for span in pair for name in span.attributes}
    for name in sorted({name for _label, name in has}):
        answers = [
            (t.attributes.get(name), g.attributes.get(name)) for t, g in pairs if (t.label, name) in has
        ]
        values: defaultdict[str, Tally] = defaultdict(Tally)
        for expected, found in answers:
            for value in filter(None, {expected, found}):
                values[value] += Tally(expected == found, value == found, value == expected)
        figures[name] = AttributeFigures(
            entities=len(answers),
            accuracy=sum(expected == found for expected, found in answers) / len(answers),
            values={value: tally.to_json() for value, tally in sorted(values.items())},
        )
    return figures


def main_tally(scores: Mapping[str, Any], *more: str) -> Tally:
    """Add up entities and categories, for the one figure that stands for a model. `more` names other parts."""
    parts = (scores[name] for name in ("strict", "categories", *more) if name in scores)
    return sum((Tally(part["matched"], part["found"], part["expected"]) for part in parts), Tally())


def score(gold: Sequence[Example], predicted: Sequence[Example]) -> Scores:
    """Compute strict, lenient and token (character) scores, and those of relations, categories and attributes."""
    totals: defaultdict[str, Tally] = defaultdict(Tally)
    labels: defaultdict[str, Tally] = defaultdict(Tally)
    lengths = dict.fromkeys(LENGTHS, Tally())
    for truth, guess in zip(gold, predicted, strict=True):
        found, expected = scored_entities(truth, guess)
        totals["strict"] += Tally.of(found, expected)
        totals["lenient"] += lenient_tally(found, expected)
        totals["token"] += Tally.of(_characters(found), _characters(expected))
        inner = expected.difference(flatten(expected))
        totals["nested"] += Tally.of(found & inner, inner)
        totals["relations"] += Tally.of(guess.answer.triples(), truth.answer.triples())
        for span in found | expected:
            one = Tally(span in found and span in expected, span in found, span in expected)
            labels[span.label] += one
            lengths[length_class(span)] += one
    scores: Scores = {
        "strict": totals["strict"].to_json(),
        "lenient": totals["lenient"].to_json(),
        "token": totals["token"].to_json(),
        "relations": totals["relations"].to_json(),
        "nested_recall": totals["nested"].recall,
        "documents": len(gold),
        "labels": {label: tally.to_json() for label, tally in sorted(labels.items())},
        "lengths": {length: tally.to_json() for length, tally in lengths.items()},
    }
    if categories := _category_tallies(gold, predicted):
        scores["categories"] = sum(categories.values(), Tally()).to_json()
        scores["category_labels"] = {name: tally.to_json() for name, tally in categories.items()}
    if attributes := _attribute_figures(gold, predicted):
        scores["attributes"] = attributes
    return scores
