"""Going on from an earlier model with the work that is new, where that is safe. No torch here.

A model that goes on from another inherits all that one has read. So each keeps a list of it, as hashes.
"""

import hashlib
import json
from collections.abc import Iterable, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from typing import Self

from extraction.models.recipe import Recipe
from extraction.models.training.data import TrainingData
from extraction.spans import Example
from extraction.text import fingerprint

FILE = "history.json"
NEW_EPOCHS = 3
REPLAYED = 4  # earlier texts for each new one, so that what they taught is not forgotten
FEWEST_REPLAYED = 300
GROWTH = 2  # by then a fresh start learns more, and all of them together cost only twice the last


def _digest(example: Example) -> str:
    """Of a text with all that it teaches."""
    answer = example.answer
    taught = (
        example.text,
        sorted(
            (span.start, span.end, span.label, sorted(span.attributes.items())) for span in answer.entities
        ),
        sorted((h.start, h.end, name, t.start, t.end) for h, name, t in answer.triples()),
        sorted(category.label for category in answer.categories),
        sorted(example.unknown_labels),
        sorted(example.settled),
    )
    return hashlib.blake2b(json.dumps(taught).encode(), digest_size=8).hexdigest()


def _taught(data: TrainingData) -> frozenset[str]:
    return frozenset(map(_digest, [*data.examples, *data.answers]))


def _options(recipe: Recipe) -> str:
    """Of a recipe as it was asked for, before the data filled it in."""
    return json.dumps(asdict(recipe), sort_keys=True)


def may_grow(since_fresh: int, documents: int) -> bool:
    """Say whether a model that started afresh on so many documents may go on to this many."""
    return documents < GROWTH * since_fresh


def replayed(new: int, old: int) -> int:
    """Count the earlier texts that are read again."""
    return min(old, max(REPLAYED * new, FEWEST_REPLAYED))


@dataclass(frozen=True)
class History:
    """What a model and those before it have read."""

    options: str
    since_fresh: int  # documents at the last fresh start
    taught: frozenset[str]  # a digest of each labelled text and each answer
    unlabelled: frozenset[int]  # the fingerprint of each text of the pool

    @classmethod
    def fresh(cls, recipe: Recipe, data: TrainingData, pool: Iterable[Example]) -> Self:
        """Start the history of a model that starts from nothing."""
        unlabelled = frozenset(fingerprint(example.text) for example in pool)
        return cls(_options(recipe), len(data.examples), _taught(data), unlabelled)

    def extended(self, data: TrainingData) -> Self:
        """Add what is labelled today."""
        return replace(self, taught=_taught(data))

    def split(self, work: Sequence[Example]) -> tuple[list[Example], list[Example]]:
        """Divide today's work into what is new to the model, and what it has learned."""
        known = [_digest(example) in self.taught for example in work]
        pairs = list(zip(work, known, strict=True))
        return [e for e, is_known in pairs if not is_known], [e for e, is_known in pairs if is_known]

    def goes_on_to(self, recipe: Recipe, data: TrainingData) -> bool:
        """Say whether work has only been added since, and not much. Nothing that it read may have become dev."""
        return (
            self.options == _options(recipe)
            and may_grow(self.since_fresh, len(data.examples))
            and self.taught < _taught(data)
            and self.unlabelled.isdisjoint(fingerprint(example.text) for example in data.dev)
        )

    def save(self, folder: Path) -> None:
        """Write it into a model's folder."""
        (folder / FILE).write_text(json.dumps(vars(self), default=sorted))

    @classmethod
    def load(cls, folder: Path) -> Self | None:
        """Read a model's history. None if it has none, as one that borrowed from another project."""
        if not (folder / FILE).exists():
            return None
        stored = json.loads((folder / FILE).read_bytes())
        return cls(**stored | {name: frozenset(stored[name]) for name in ("taught", "unlabelled")})
