"""Finds the hits of a set of rules in a text: leftmost first, then longest."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any

import ahocorasick
import re2

from extraction.errors import Refused, gettext_noop
from extraction.spans import Span
from extraction.text import fold, fold_width, inside_word

_ = gettext_noop
MAX_PATTERN = 2000
CONFIDENCE = 0.9
WEAK_CONFIDENCE = 0.5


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
        return Context(**{name: tuple(map(fold, words)) for name, words in vars(self).items()})

    def confidence(self, text: str, start: int, end: int) -> float | None:
        """None if the hit is ruled out."""
        left = start - text.endswith(" ", 0, start)
        right = end + text.startswith(" ", end)

        def before(words: tuple[str, ...]) -> bool:
            return text.endswith(words, 0, left) and any(
                text.endswith(word, 0, left) and not inside_word(text, left - len(word)) for word in words
            )

        def after(words: tuple[str, ...]) -> bool:
            return text.startswith(words, right) and any(
                text.startswith(word, right) and not inside_word(text, right + len(word)) for word in words
            )

        if self.require_before and not before(self.require_before):
            return None
        if self.require_after and not after(self.require_after):
            return None
        if before(self.forbid_before) or after(self.forbid_after):
            return None
        return WEAK_CONFIDENCE if before(self.weaken_before) or after(self.weaken_after) else CONFIDENCE


@dataclass(frozen=True)
class Rule:
    """A dictionary or a pattern. With no label it is a stop list: its hits hide others and suggest nothing."""

    label: str
    terms: Sequence[str] = ()
    pattern: str = ""
    fold: bool = False  # ignore case and width
    context: Context | None = None
    source: str = "rules"


def compile_pattern(pattern: str, *, ignore_case: bool = False) -> Any:
    """RE2 never backtracks, so no pattern can hang us; the price is no look-around or back-references."""
    if len(pattern) > MAX_PATTERN:
        message = _("A pattern may have %(limit)s characters. Put long lists in a dictionary.")
        raise Refused("pattern_too_long", message, limit=MAX_PATTERN).at(field="pattern")
    options = re2.Options()
    options.case_sensitive = not ignore_case
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        message = _(
            "The pattern cannot be used (%(cause)s). Look-around and back-references are not supported; "
            "use the context fields instead."
        )
        cause = error.args[0].decode(errors="replace")
        raise Refused("bad_pattern", message, cause=cause).at(field="pattern") from error


class Matcher:
    """Of hits on the same stretch, a stop list wins, then the rule listed first."""

    def __init__(self, rules: Sequence[Rule]) -> None:
        self._rules = [
            replace(
                rule, terms=(), context=rule.context.folded() if rule.fold and rule.context else rule.context
            )
            for rule in rules
        ]
        self._ranks = [rank if rule.label else -1 for rank, rule in enumerate(rules)]
        self._patterns = [
            (index, compile_pattern(rule.pattern, ignore_case=rule.fold))
            for index, rule in enumerate(rules)
            if rule.pattern
        ]
        self._automata = {
            folds: automaton for folds in (False, True) if len(automaton := self._build(rules, folds))
        }

    @staticmethod
    def _build(rules: Sequence[Rule], folds: bool) -> Any:
        automaton = ahocorasick.Automaton()
        shared: dict[tuple[int, tuple[int, ...]], Any] = {}  # one value object for all terms alike
        for index, rule in enumerate(rules):
            if rule.fold == folds:
                for term in map(fold, rule.terms) if folds else rule.terms:
                    value = (len(term), (*automaton.get(term, (0, ()))[1], index))
                    automaton.add_word(term, shared.setdefault(value, value))
        automaton.make_automaton()
        return automaton

    def _hits(self, text: str, folded: str) -> Iterator[tuple[int, int, int]]:
        # `iter`, since `iter_long` misses matches.
        for folds, automaton in self._automata.items():
            for last, (length, indexes) in automaton.iter(folded if folds else text):
                for index in indexes:
                    yield last + 1 - length, last + 1, index
        for index, pattern in self._patterns:
            group = pattern.groupindex.get("entity", 0)
            for found in pattern.finditer(fold_width(text) if self._rules[index].fold else text):
                start, end = found.span(group)
                wording = text[start:end]
                if stripped := wording.strip():
                    start += wording.index(stripped)
                    yield start, start + len(stripped), index

    def find(self, text: str) -> list[Span]:
        folded = fold(text) if any(rule.fold for rule in self._rules) else text
        spans, reached = [], 0
        for start, end, index in sorted(
            self._hits(text, folded), key=lambda h: (h[0], -h[1], self._ranks[h[2]])
        ):
            if start < reached or inside_word(text, start) or inside_word(text, end):
                continue
            rule = self._rules[index]
            confidence = (
                rule.context.confidence(folded if rule.fold else text, start, end)
                if rule.context
                else CONFIDENCE
            )
            if confidence is not None:
                reached = end
                if rule.label:
                    spans.append(Span(start, end, rule.label, confidence, rule.source))
        return spans
