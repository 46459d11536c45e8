"""Made-up training texts: real ones with their mentions swapped for others of the same label and attributes."""

import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

from extraction.spans import Example, Span, flatten

LONG = 6  # characters of a mention whose halves may be recombined
RECOMBINED = 0.3


def _other(mention: str, known: Sequence[str], rng: random.Random) -> str:
    other = rng.choice(known)
    if min(len(mention), len(other)) >= LONG and rng.random() < RECOMBINED:
        if " " in mention and " " in other:
            return f"{mention.split()[0]} {other.split()[-1]}"
        if not mention.isascii():
            return mention[: len(mention) // 2] + other[len(other) // 2 :]
    return other


def _kind(span: Span) -> tuple[str, frozenset[tuple[str, str]]]:
    return span.label, frozenset(span.attributes.items())


def augmented(examples: Sequence[Example], count: int, rng: random.Random) -> list[Example]:
    """Make up examples. Only from texts whose entities do not overlap. Relations follow their entities."""
    flat = [e for e in examples if e.labelled and e.entities and len(flatten(e.entities)) == len(e.entities)]
    mentions = defaultdict(list)
    for example in flat:
        for span in example.entities:
            mentions[_kind(span)].append(example.text[span.start : span.end])
    made = []
    for example in rng.choices(flat, k=count) if flat else ():
        text, moved, at = "", {}, 0
        for span in sorted(example.entities):
            text += example.text[at : span.start]
            mention = _other(example.text[span.start : span.end], mentions[_kind(span)], rng)
            moved[span] = replace(span, start=len(text), end=len(text) + len(mention))
            text, at = text + mention, span.end
        made.append(
            replace(example, text=text + example.text[at:], entities=[moved[s] for s in example.entities])
        )
    return made
