"""Agreement between people who labelled the same texts."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import combinations

from extraction.quality.scores import Tally
from extraction.spans import Answer, Relation, Span


def _marks(answer: Answer) -> set[tuple[Span, frozenset[tuple[str, str]]]]:
    return {(span, frozenset(span.attributes.items())) for span in answer.entities}


def agree(first: Answer, second: Answer) -> bool:
    return _marks(first) == _marks(second) and first.triples() == second.triples()


def common_ground(opinions: Sequence[Answer]) -> Answer:
    """What every opinion has."""
    entities = sorted(span for span, _attributes in set.intersection(*map(_marks, opinions)))
    places = {span: index for index, span in enumerate(entities)}
    triples = set.intersection(*(opinion.triples() for opinion in opinions))
    shared = [
        Relation(places[head], places[tail], label)
        for head, label, tail in triples
        if {head, tail} <= places.keys()
    ]
    return Answer(entities, sorted(shared))


@dataclass
class Agreement:
    """Strict matches (offsets, label and attributes), summed over every pair of opinions."""

    documents: int = 0
    total: Tally = field(default_factory=Tally)
    pairs: defaultdict[tuple[str, str], Tally] = field(default_factory=lambda: defaultdict(Tally))
    shared: Counter[tuple[str, str]] = field(default_factory=Counter)
    labels: defaultdict[str, Tally] = field(default_factory=lambda: defaultdict(Tally))

    def add(self, opinions: Sequence[Answer]) -> None:
        """Count the opinions on one document."""
        self.documents += len(opinions) > 1
        for first, second in combinations(sorted(opinions, key=lambda answer: answer.author), 2):
            ours, theirs = _marks(first), _marks(second)
            tally = Tally.of(ours, theirs)
            self.total += tally
            self.pairs[first.author, second.author] += tally
            self.shared[first.author, second.author] += 1
            for mark in ours | theirs:
                self.labels[mark[0].label] += Tally(
                    mark in ours and mark in theirs, mark in ours, mark in theirs
                )
