"""Whether live text, and what a model makes of it, still look like its training and dev data."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from extraction.spans import Span

LOW_CONFIDENCE = 0.7
COMMON_CHARACTERS = 300
# Jensen-Shannon divergence in bits. Two samples of 200 like sentences stay under half of each.
LENGTH_LIMIT = 0.12
CHARACTER_LIMIT = 0.08
LOW_RISE = 1.25
SURE = 3.3  # standard errors; about one false alarm in a thousand tests


@dataclass
class Traffic:
    """Counts only, so they add up, and no text can be read from them."""

    lengths: Counter[str] = field(default_factory=Counter)
    characters: Counter[str] = field(default_factory=Counter)
    labels: Counter[str] = field(default_factory=Counter)
    low: Counter[str] = field(default_factory=Counter)  # entities of low confidence, by label

    @classmethod
    def of(cls, texts: Sequence[str], predicted: Iterable[Sequence[Span]]) -> "Traffic":
        """Count these texts and their entities."""
        spans = [span for entities in predicted for span in entities]
        return cls(
            Counter(str(round(2 * math.log2(len(text) + 1))) for text in texts),
            Counter("".join(texts)),
            Counter(span.label for span in spans),
            Counter(span.label for span in spans if (span.confidence or 0) < LOW_CONFIDENCE),
        )

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> "Traffic":
        """Read stored counts."""
        return cls(**{name: Counter(counts) for name, counts in stored.items()})

    def to_json(self) -> dict[str, Any]:
        """Write the counts. Sorted, which leaves no trace of the texts' order."""
        return {name: dict(sorted(counts.items())) for name, counts in vars(self).items()}

    def __iadd__(self, other: "Traffic") -> "Traffic":
        for each in fields(self):
            getattr(self, each.name).update(getattr(other, each.name))
        return self

    @property
    def texts(self) -> int:
        return self.lengths.total()


@dataclass(frozen=True)
class Profile:
    training: Traffic  # for what texts look like
    dev: Traffic  # for what the model makes of texts that it has not seen


@dataclass(frozen=True)
class Finding:
    monitor: str
    value: float
    fires: bool
    labels: tuple[str, ...] = ()  # those that doubled or vanished


def _divergence(one: Counter[str], other: Counter[str]) -> float:
    total = 0.0
    for key in one.keys() | other.keys():
        shares = one[key] / max(one.total(), 1), other[key] / max(other.total(), 1)
        total += sum(share * math.log2(2 * share / sum(shares)) for share in shares if share) / 2
    return total


def _gap(count: int, total: int, expected: int, expected_total: int) -> float:
    """How many standard errors one share lies above another."""
    pooled = (count + expected) / max(total + expected_total, 1)
    if not (total and expected_total and 0 < pooled < 1):
        return 0.0
    return (count / total - expected / expected_total) / math.sqrt(
        pooled * (1 - pooled) * (1 / total + 1 / expected_total)
    )


def _text(profile: Profile, live: Traffic) -> Finding:
    common = dict(profile.training.characters.most_common(COMMON_CHARACTERS))

    def folded(characters: Counter[str]) -> Counter[str]:
        kept = Counter({character: characters[character] for character in common})
        return kept + Counter({"": characters.total() - kept.total()})

    # Against a small training set, any text diverges a little by chance: about (classes - 1) / (8 n ln 2).
    lengths, characters = profile.training.lengths, folded(profile.training.characters)
    value = max(
        _divergence(lengths, live.lengths) / (LENGTH_LIMIT + len(lengths) / max(lengths.total(), 1)),
        _divergence(characters, folded(live.characters))
        / (CHARACTER_LIMIT + len(characters) / 4 / max(characters.total(), 1)),
    )
    return Finding("text", value, value > 1)


def _labels(dev: Traffic, live: Traffic) -> Finding:
    total, usual = live.labels.total(), dev.labels.total()
    moved = []
    for label in sorted(dev.labels.keys() | live.labels.keys()):
        now, before = live.labels[label] / max(total, 1), dev.labels[label] / max(usual, 1)
        gap = _gap(live.labels[label], total, dev.labels[label], usual)
        if (now >= 2 * before and gap > SURE) or (now <= before / 5 and gap < -SURE):
            moved.append(label)
    if not total and usual * live.texts > 20 * max(dev.texts, 1):
        moved = sorted(dev.labels)
    return Finding("labels", len(moved), bool(moved), tuple(moved))


def _confidence(dev: Traffic, live: Traffic) -> Finding:
    now, before = (traffic.low.total() / max(traffic.labels.total(), 1) for traffic in (live, dev))
    gap = _gap(live.low.total(), live.labels.total(), dev.low.total(), dev.labels.total())
    return Finding("confidence", now, now > LOW_RISE * before and gap > SURE)


def findings(profile: Profile, live: Traffic) -> list[Finding]:
    """Compare live traffic with what a model was trained and scored on."""
    return [_text(profile, live), _labels(profile.dev, live), _confidence(profile.dev, live)]
