"""Finds the hits of a set of rules in a text: leftmost first, then longest."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property

from extraction.rules.automata import automaton_of
from extraction.rules.patterns import Pattern
from extraction.spans import Span
from extraction.text import fold, fold_width, inside_word

CONFIDENCE = 0.9
WEAK_CONFIDENCE = 0.5
LONG_LIST = 1000  # terms


def _before(text: str, at: int, words: tuple[str, ...]) -> bool:
    return text.endswith(words, 0, at) and any(
        text.endswith(word, 0, at) and not inside_word(text, at - len(word)) for word in words
    )


def _after(text: str, at: int, words: tuple[str, ...]) -> bool:
    return text.startswith(words, at) and any(
        text.startswith(word, at) and not inside_word(text, at + len(word)) for word in words
    )


@dataclass(frozen=True)
class Context:
    """Wordings that may stand right before or after a hit; a blank in between does not matter."""

    require_before: tuple[str, ...] = ()
    require_after: tuple[str, ...] = ()
    forbid_before: tuple[str, ...] = ()
    forbid_after: tuple[str, ...] = ()
    weaken_before: tuple[str, ...] = ()
    weaken_after: tuple[str, ...] = ()

    def folded(self) -> "Context":
        """Give the same context with case and width folded."""
        return Context(**{name: tuple(map(fold, words)) for name, words in asdict(self).items()})

    @cached_property
    def _edges(self) -> tuple[set[str], set[str]]:
        """The characters of which one touches any hit that is forbidden or weakened."""
        lasts = {word[-1:] for word in self.forbid_before + self.weaken_before}
        return lasts | {" "}, {word[:1] for word in self.forbid_after + self.weaken_after} | {" "}

    def confidence(self, text: str, start: int, end: int) -> float | None:
        """Give a hit's confidence in its context. None if the hit is ruled out."""
        (lasts, firsts), last, first = self._edges, text[start - 1 : start], text[end : end + 1]
        if not (last in lasts or first in firsts or self.require_before or self.require_after):
            return CONFIDENCE
        left, right = start - (last == " "), end + (first == " ")
        if self.require_before and not _before(text, left, self.require_before):
            return None
        if self.require_after and not _after(text, right, self.require_after):
            return None
        if _before(text, left, self.forbid_before) or _after(text, right, self.forbid_after):
            return None
        weak = _before(text, left, self.weaken_before) or _after(text, right, self.weaken_after)
        return WEAK_CONFIDENCE if weak else CONFIDENCE


@dataclass(frozen=True)
class Rule:
    """A dictionary or a pattern. With no label it is a stop list: its hits hide others and suggest nothing."""

    label: str
    terms: Sequence[str] = ()
    pattern: str = ""
    fold: bool = False  # ignore case and width
    context: Context | None = None
    source: str = "rules"
    # Annotators add to it as they work. So it wins over the others, and is never built with the long lists.
    # Without a label, it holds wordings that they rejected, and hides nothing inside those.
    growing: bool = False


def _pattern_of(rule: Rule) -> Pattern:
    context = rule.context or Context()
    return Pattern(
        rule.pattern, ignore_case=rule.fold, before=context.require_before, after=context.require_after
    )


class Matcher:
    """Of hits on the same stretch, what annotators shared wins, then a stop list, then the rule listed first."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        rules = sorted(rules, key=lambda rule: (not rule.growing, bool(rule.label)))
        self._rules = [
            replace(
                rule, terms=(), context=rule.context.folded() if rule.fold and rule.context else rule.context
            )
            for rule in rules
        ]
        self._patterns = [
            (index, _pattern_of(rule)) for index, rule in enumerate(self._rules) if rule.pattern
        ]
        self.shared = {rule.source for rule in rules if rule.growing}  # the sources of what annotators shared
        self._folds = any(rule.fold for rule in rules)
        # Long lists apart from the rest, so that changing a short one leaves their automaton as it is.
        groups: dict[tuple[bool, bool], list[int]] = defaultdict(list)
        for index, rule in enumerate(rules):
            if rule.terms:
                groups[rule.fold, len(rule.terms) >= LONG_LIST and not rule.growing].append(index)
        self._automata = [
            (folds, automaton_of([rules[index].terms for index in indexes], folds=folds), indexes)
            for (folds, _long), indexes in groups.items()
        ]

    def _hits(self, text: str, folded: str) -> list[tuple[int, int, int]]:
        """Each one's start, negated end and rule, in the order in which they are preferred."""
        hits = [
            (start, -end, indexes[place])
            for folds, automaton, indexes in self._automata
            for term, start, end in automaton.scan(folded if folds else text)
            for place in automaton.places[term]
        ]
        for index, pattern in self._patterns:
            texts = (fold_width(text), folded) if self._rules[index].fold else (text, text)
            for start, end in pattern.places(*texts):
                wording = text[start:end]
                if stripped := wording.strip():
                    start += wording.index(stripped)
                    hits.append((start, -start - len(stripped), index))
        hits.sort()
        return hits

    def find(self, text: str) -> list[Span]:
        """Find the rules' hits in a text."""
        folded = fold(text) if self._folds else text
        spans, reached, hidden, rejected = [], 0, 0, (0, 0)
        for start, negated, index in self._hits(text, folded):
            end, rule = -negated, self._rules[index]
            if rule.growing and not rule.label:
                rejected = start, end
            # A stop entry hides what is inside it even where an earlier hit takes its first characters.
            if (
                (start < reached and rule.label)
                or end <= hidden
                or (start, end) == rejected
                or inside_word(text, start)
                or inside_word(text, end)
            ):
                continue
            confidence = (
                rule.context.confidence(folded if rule.fold else text, start, end)
                if rule.context
                else CONFIDENCE
            )
            if confidence is None:
                continue
            if start >= reached:
                reached = end
            if rule.label:
                spans.append(Span(start, end, rule.label, confidence, rule.source))
            else:
                hidden = end
        return spans
