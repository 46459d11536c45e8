"""Examples as heads learn from them: a window of tokens, with what is known about it."""

from dataclasses import dataclass, field

from torch import Tensor

from extraction.models.encoding.alignment import InputWindow
from extraction.spans import Example, Relation, Span


@dataclass
class Target:
    row: InputWindow
    entities: list[Span]  # counted in the window's tokens
    unknown: Tensor  # (tokens,): where anything may be true
    unknown_labels: frozenset[str] = frozenset()
    relations: list[Relation] = field(default_factory=list)
    categories: frozenset[str] = frozenset()  # of the whole document
    whole: bool = True  # False for a one-span answer, which says nothing of attributes or categories
    pseudo: bool = False  # labelled by a model
    weight: float = 1.0
    prepared: Tensor | None = None  # the head's own form of it, made once

    def __len__(self) -> int:
        return len(self.row.ids)


def settled(example: Example) -> list[Span] | None:
    """List the only stretches of an example that were looked at. None: it was labelled whole, or not at all."""
    return [Span(start, end, "") for start, end in example.settled] or None
