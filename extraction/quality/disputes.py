"""Where opinions on one text differ, as questions that take one choice each."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from extraction.quality.agreement import Mark, marks
from extraction.spans import Answer, Span


@dataclass(frozen=True)
class Option:
    entities: list[Span]
    votes: int
    proposed: bool


@dataclass(frozen=True)
class Dispute:
    start: int
    end: int
    options: list[Option]


def clusters(spans: Iterable[Span]) -> list[list[Span]]:
    """Find groups that are joined by overlaps, in text order."""
    groups: list[list[Span]] = []
    reach = 0
    for span in sorted(spans):
        if span.start >= reach:
            groups.append([])
        groups[-1].append(span)
        reach = max(reach, span.end)
    return groups


def entity_disputes(opinions: Sequence[Answer], proposal: Iterable[Span] | None = None) -> list[Dispute]:
    """List the places where opinions differ.

    Options come most voted first. A proposal that nobody gave whole is an option with no votes.
    """
    marked = [marks(opinion) for opinion in opinions]
    common = set.intersection(*marked)
    own: list[dict[Span, Mark]] = [{mark[0]: mark for mark in one - common} for one in marked]
    wanted = None if proposal is None else set(proposal)
    disputes = []
    for rivals in clusters({span for one in own for span in one}):
        readings = Counter(tuple(one[span] for span in rivals if span in one) for one in own)
        options = [([span for span, _attributes in each], votes) for each, votes in readings.most_common()]
        best = None
        if wanted is not None:
            proposed = [span for span in rivals if span in wanted]
            if not proposed and () not in readings:  # nobody left this place unmarked
                proposed = options[0][0]
            if proposed not in [entities for entities, _votes in options]:
                options.append((proposed, 0))
            best = [entities for entities, _votes in options].index(proposed)
        choices = [Option(entities, votes, at == best) for at, (entities, votes) in enumerate(options)]
        disputes.append(Dispute(rivals[0].start, max(span.end for span in rivals), choices))
    return disputes


def relation_disputes(opinions: Sequence[Answer], settled: Answer) -> list[tuple[Span, str, Span, int]]:
    """List each relation that the settled part lacks, with its votes."""
    votes = Counter(triple for opinion in opinions for triple in opinion.triples())
    return [(*triple, votes[triple]) for triple in sorted(votes.keys() - settled.triples())]


def category_disputes(opinions: Sequence[Answer]) -> list[tuple[str, int]]:
    """List each category that only some opinions have, with its votes."""
    votes = Counter(category.label for opinion in opinions for category in opinion.categories)
    return [(name, count) for name, count in sorted(votes.items()) if count < len(opinions)]
