"""Which texts and spans to ask about: those in the band, by doubt, spread over wordings."""

import heapq
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice

from extraction.spans import Span

Band = tuple[float, float]
BAND: Band = (0.4, 0.7)
RARE = 1 / 3  # of an even share
RARE_BUDGET = 0.25


@dataclass(frozen=True)
class Guess:
    """Something that a model half believes: an entity, or a relation between two."""

    wording: str
    label: str
    confidence: float

    @property
    def doubt(self) -> float:
        return self.confidence * (1 - self.confidence)

    def within(self, band: Band) -> bool:
        """Say whether its confidence lies in the band."""
        return band[0] <= self.confidence <= band[1]


def guess_of(text: str, span: Span) -> Guess:
    """Describe a span by its wording, label and confidence."""
    return Guess(text[span.start : span.end], span.label, span.confidence or 0)


def doubt(guesses: Sequence[Guess], band: Band = BAND) -> float:
    """Compute the sum of p(1-p), or 0 if nothing lies in the band."""
    return sum(guess.doubt for guess in guesses) if any(guess.within(band) for guess in guesses) else 0.0


def _spread[T](
    items: Iterable[T], guesses_of: Callable[[T], Sequence[Guess]], asked: Counter[str]
) -> Iterator[T]:
    """Most doubtful first. Doubt about a wording counts half as much each time it has been picked."""

    def worth(item: T) -> float:
        return sum(guess.doubt / 2.0 ** min(asked[guess.wording], 50) for guess in guesses_of(item))

    heap = [(-worth(item), order, item) for order, item in enumerate(items)]
    heapq.heapify(heap)
    while heap:
        _stale, order, item = heapq.heappop(heap)
        if heap and (-worth(item), order) > heap[0][:2]:  # worth only falls, so only the top needs a new look
            heapq.heappush(heap, (-worth(item), order, item))
        else:
            asked.update({guess.wording for guess in guesses_of(item)})
            yield item


def pick_texts[T](
    pool: Mapping[T, Sequence[Guess]], budget: int, band: Band = BAND, labelled: Mapping[str, int] = {}
) -> list[tuple[T, str]]:
    """Pick keys of `pool`, each with why: doubtful, or rare. `labelled` counts each label's entities so far."""
    in_band = [key for key, guesses in pool.items() if doubt(guesses, band)]
    even = sum(labelled.values()) / max(len(labelled), 1)
    rare = [label for label, count in labelled.items() if count < RARE * even]
    asked: Counter[str] = Counter()
    for_rare: dict[T, str] = {}
    for label in rare:
        share = int(budget * min(1 / len(labelled), RARE_BUDGET / len(rare)))
        with_it = [
            k
            for k in in_band
            if k not in for_rare and any(g.label == label and g.within(band) for g in pool[k])
        ]
        for_rare |= dict.fromkeys(islice(_spread(with_it, pool.__getitem__, asked), share), "rare")
    others = _spread((key for key in in_band if key not in for_rare), pool.__getitem__, asked)
    return [(key, "doubtful") for key in islice(others, budget - len(for_rare))] + list(for_rare.items())


def pick_spans[T](
    pool: Mapping[T, tuple[str, Sequence[Span]]], budget: int, band: Band = BAND
) -> list[tuple[T, Span]]:
    """Pick spans. For one-span questions, from each key's text and candidates. Of rivals, only one is asked about."""
    spans = [
        (key, span)
        for key, (text, found) in pool.items()
        for span in found
        if guess_of(text, span).within(band)
    ]
    picked: list[tuple[T, Span]] = []
    by_text: dict[T, list[Span]] = {}
    for key, span in _spread(spans, lambda item: [guess_of(pool[item[0]][0], item[1])], Counter()):
        if len(picked) == budget:
            break
        if not any(span.overlaps(other) for other in by_text.setdefault(key, [])):
            by_text[key].append(span)
            picked.append((key, span))
    return picked
