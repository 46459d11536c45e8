"""Likely errors in finished work: what a model that never saw a text doubts, and wordings labelled unevenly."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

import ahocorasick

from extraction.models.prediction import Prediction
from extraction.spans import Example, Span
from extraction.text import inside_word

LEFT_OUT, CUT = "left_out", "cut"


def disagreements(example: Example, prediction: Prediction) -> dict[Span, float]:
    """How strongly an out-of-fold prediction speaks against each entity, and for each that the text lacks."""
    chance = {span: span.confidence or 0 for span in prediction.candidates}
    given = set(example.entities)
    against = {span: 1 - chance.get(span, 0) for span in given}
    return against | {
        s: p for s, p in chance.items() if s not in given and s.label not in example.unknown_labels
    }


def doubt(example: Example, prediction: Prediction) -> float:
    """From 0 to 1. It is highest where the model is sure of another reading, not where it is merely lost."""
    found, given = disagreements(example, prediction), set(example.entities)
    rivals = {span: chance for span, chance in found.items() if span not in given}
    scores = list(rivals.values())
    for span in given:
        instead = [chance for rival, chance in rivals.items() if rival.overlaps(span)]
        scores.append(max(found[span] - sum(instead), 0))  # the chance that nothing stands there
    return max(scores, default=0)


def reading(text: str, entities: Iterable[Span], start: int, end: int) -> tuple[str, str] | None:
    """How a stretch is labelled: ("label", name), cut in pieces or left out. None where it is part of something else."""
    if inside_word(text, start) or inside_word(text, end):
        return None
    touching = [span for span in entities if span.start < end and start < span.end]
    if exact := [span for span in touching if (span.start, span.end) == (start, end)]:
        return "label", exact[0].label
    if all(start <= span.start and span.end <= end for span in touching):
        return (CUT if touching else LEFT_OUT), ""
    return None


@dataclass
class Wording:
    text: str
    labels: Counter[str] = field(default_factory=Counter)
    left_out: int = 0
    cut: int = 0

    @property
    def odd(self) -> int:
        """Occurrences that differ from its usual label."""
        return self.labels.total() - max(self.labels.values()) + self.left_out + self.cut

    @property
    def suspicion(self) -> float:
        """A few exceptions to a firm habit rank above a word that is seldom an entity."""
        usual = max(self.labels.values())
        return min(self.odd, usual) * usual / (usual + self.odd)


def _occurrences(wordings: Iterable[str], examples: Sequence[Example]) -> Iterator[tuple[Example, str, int]]:
    automaton = ahocorasick.Automaton()
    for wording in wordings:
        automaton.add_word(wording, wording)
    automaton.make_automaton()
    for example in examples if len(automaton) else ():
        for last, wording in automaton.iter(example.text):
            yield example, wording, last + 1


def uneven_wordings(examples: Sequence[Example]) -> list[Wording]:
    """Wordings that are labelled differently, left out elsewhere or cut in pieces; the likeliest errors first."""
    labels: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for example in examples:
        for span in example.entities:
            labels[example.text[span.start : span.end]][span.label] += 1
    found = {text: Wording(text, counts) for text, counts in labels.items()}
    for example, text, end in _occurrences((text for text in found if len(text) > 1), examples):
        if not example.unknown_labels.issuperset(labels[text]):
            how = reading(example.text, example.entities, end - len(text), end)
            found[text].left_out += how == (LEFT_OUT, "")
            found[text].cut += how == (CUT, "")
    return sorted(
        (each for each in found.values() if each.odd), key=lambda each: (-each.suspicion, each.text)
    )
