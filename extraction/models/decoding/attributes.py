"""The choice attributes of entities, from the scores of their tokens."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np

from extraction.models.decoding.arrays import Floats, softmax
from extraction.spans import Span

if TYPE_CHECKING:
    from extraction.models.card import ModelCard

UNSAID = ""  # the choice of an attribute that has no value and no default
PARTS = 4  # a token scores each choice as an entity's first, as its last, as inside it, and as before it
BEFORE = 8  # tokens, among which a negation usually stands


class AttributeDecoder:
    def __init__(self, card: "ModelCard") -> None:
        self.choices = card.attributes
        # Labels that share an attribute share what is learned about it.
        every = {(name, value) for own in self.choices.values() for name in own for value in own[name]}
        self.columns = {choice: number for number, choice in enumerate(sorted(every))}
        self.size = PARTS * len(every)

    def logits(self, scores: Any, spans: Sequence[Span], floats: Callable[[Any], Any] = np.float32) -> Any:
        """Compute (spans, columns). Training passes a tensor, and `floats` to make one of an array."""
        first, last = np.array([(span.start, span.end - 1) for span in spans]).T
        lead = (first - BEFORE).clip(min=0)
        parts = scores.reshape(len(scores), PARTS, -1)
        sums = parts.cumsum(0)
        ahead = sums - parts  # the sum of the tokens before each
        inside = (sums[last, 2] - ahead[first, 2]) / floats((last + 1 - first)[:, None])
        before = (ahead[first, 3] - ahead[lead, 3]) / BEFORE**0.5
        return parts[first, 0] + parts[last, 1] + inside + before

    def described(self, scores: Floats, spans: Sequence[Span], temperature: float) -> list[Span]:
        """Give the spans, which count tokens, with the likeliest value of each of their attributes."""
        found = []
        for span, logits in zip(spans, self.logits(scores, spans) if spans else (), strict=True):
            values, sure = {}, {}
            for name, choices in self.choices.get(span.label, {}).items():
                probabilities = softmax(logits[[self.columns[name, each] for each in choices]] / temperature)
                if (best := choices[probabilities.argmax()]) != UNSAID:
                    values[name], sure[name] = best, float(probabilities.max())
            found.append(replace(span, attributes=values, attribute_confidence=sure))
        return found
