"""The plain baseline for relations: a rule pairs the entities that were tagged.

Each object goes to the nearest subject whose label fits. A predicate between or just after them names the
relation: an entity labelled with the relation's name, or else one of its cue words. With no predicate, two
labels are paired if they usually were in training.
"""

from collections import Counter, defaultdict
from collections.abc import Sequence
from typing import Any

from extraction.spans import Example, Relation, Span

AFTER = 4  # characters past the later entity in which a predicate still counts
CUES = 10
CUE_PRECISION = 0.6


def _around(head: Span, tail: Span) -> slice:
    return slice(min(head.end, tail.end), max(head.end, tail.end) + AFTER)


def _wordings(text: str) -> set[str]:
    return set(text.split()) if " " in text else {text[at : at + 2] for at in range(len(text) - 1)}


def _nearest_pairs(entities: Sequence[Span], fits: set[tuple[str, str]]) -> set[tuple[int, int]]:
    pairs: set[tuple[int, int]] = set()
    for tail, target in enumerate(entities):
        nearest: dict[str, int] = {}
        for head in sorted(range(len(entities)), key=lambda index: abs(entities[index].start - target.start)):
            if head != tail and (entities[head].label, target.label) in fits:
                nearest.setdefault(entities[head].label, head)
        pairs.update((head, tail) for head in nearest.values())
    return pairs


def learn_pairing(
    examples: Sequence[Example], relations: dict[str, list[tuple[str, str]]], cues: dict[str, list[str]]
) -> dict[str, Any]:
    """Learn each relation's cue words and usual labels.

    `cues` are a dictionary's words for each relation; the most telling in the examples are added.
    """
    fits = {pair for pairs in relations.values() for pair in pairs}
    seen: Counter[Any] = Counter()
    linked: defaultdict[str, Counter[Any]] = defaultdict(Counter)
    for example in examples:
        for head, tail in _nearest_pairs(example.entities, fits):
            subject, target = example.entities[head], example.entities[tail]
            signs = [(subject.label, target.label), *_wordings(example.text[_around(subject, target)])]
            seen.update(signs)
            for link in example.relations:
                if (link.head, link.tail) == (head, tail):
                    linked[link.label].update(signs)
    learned = {}
    for name, pairs in relations.items():
        counts = linked[name]
        words = [
            w
            for w, n in counts.most_common()
            if isinstance(w, str) and n > 1 and n >= CUE_PRECISION * seen[w]
        ]
        usual = [[*pair, counts[pair] / seen[pair]] for pair in pairs if counts[pair]]
        learned[name] = {"cues": [*cues.get(name, []), *words[:CUES]], "usual": usual}
    return learned


def pair(
    text: str, entities: Sequence[Span], relations: dict[str, list[tuple[str, str]]], learned: dict[str, Any]
) -> list[Relation]:
    """Link a text's entities by those rules."""
    found = []
    for head, tail in sorted(_nearest_pairs(entities, {fit for fits in relations.values() for fit in fits})):
        labels, around = (entities[head].label, entities[tail].label), _around(entities[head], entities[tail])
        predicates = {span.label for span in entities if around.start <= span.start < around.stop}
        probabilities = {}
        for name in (name for name, fits in relations.items() if labels in fits):
            cued = name in predicates or any(cue in text[around] for cue in learned[name]["cues"])
            usual = next((share for *pair, share in learned[name]["usual"] if tuple(pair) == labels), 0.0)
            probabilities[name] = CUE_PRECISION + (1 - CUE_PRECISION) * usual if cued else usual
        if probabilities[best := max(probabilities, key=probabilities.__getitem__)] >= 0.5:
            found.append(Relation(head, tail, best, probabilities[best]))
    return found
