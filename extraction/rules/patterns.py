"""Regular expressions. RE2 never backtracks, so no pattern can hang us; the price is no look-around."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

import re2

from extraction.errors import Refused, gettext_noop

_ = gettext_noop
MAX_PATTERN = 2000
_REACH = 200  # characters beside a context word in which its hit is sought
_ESCAPE = re.compile(
    r"\\Q.*?(?:\\E|\Z)|\\u([0-9a-fA-F]{4})|\\U([0-9a-fA-F]{8})|\\u\{([0-9a-fA-F]+)\}|\\.", re.DOTALL
)
_UNSUPPORTED = re.compile(r"\(\?<?[=!]|\(\?P=|\\[1-9]")


def _for_re2(escape: re.Match[str]) -> str:
    r"""Python and JavaScript write \u4e00, and RE2 \x{4e00}. A quotation is closed, so that more can follow it."""
    if escape.lastindex:
        return f"\\x{{{escape[escape.lastindex]}}}"
    return escape[0] + "\\E" if escape[0].startswith("\\Q") and not escape[0].endswith("\\E") else escape[0]


def _compiled(pattern: str, ignore_case: bool) -> Any:
    options = re2.Options()
    options.case_sensitive = not ignore_case
    options.log_errors = False
    try:
        return re2.compile(pattern, options)
    except re2.error as error:
        message = _("The pattern cannot be used (%(cause)s). Check its brackets and backslashes.")
        if _UNSUPPORTED.search(pattern):
            message = _(
                "The pattern cannot be used (%(cause)s). Look-around and back-references are not supported; "
                "use the context fields instead."
            )
        cause = error.args[0].decode(errors="replace")
        raise Refused("bad_pattern", message, cause=cause).at(field="pattern") from error


def _occurrences(text: str, words: Sequence[str]) -> Iterator[tuple[int, int]]:
    for word in filter(None, words):
        at = -1
        while (at := text.find(word, at + 1)) >= 0:
            yield at, at + len(word)


class Pattern:
    """A pattern, with the words that a hit must stand after or before."""

    def __init__(
        self,
        pattern: str,
        *,
        ignore_case: bool = False,
        before: Sequence[str] = (),
        after: Sequence[str] = (),
    ) -> None:
        if len(pattern) > MAX_PATTERN:
            message = _("A pattern may have %(limit)s characters. Put long lists in a dictionary.")
            raise Refused("pattern_too_long", message, limit=MAX_PATTERN).at(field="pattern")
        pattern = _ESCAPE.sub(_for_re2, pattern)
        self._plain = _compiled(pattern, ignore_case)
        self._group = self._plain.groupindex.get("entity", 0)
        # A pattern with that group says by itself where the hit starts and ends.
        self._before, self._after = ((), ()) if self._group else (before, after)
        if self._before or self._after:
            following = f" ?(?:{'|'.join(map(re2.escape, after))})" if after else ""
            end = "" if before else r"\z"
            self._beside = _compiled(f"({pattern}){following}{end}", ignore_case)

    def _beside_context(self, text: str, folded: str) -> Iterator[tuple[int, int]]:
        """A plain search would let a wide pattern swallow its context, so search again from each context word.

        RE2 encodes all that it is given, hence the short pieces. Each starts a character early, where ^ cannot match.
        """
        for _start, end in _occurrences(folded, self._before):
            piece = text[end - 1 : end + _REACH]
            found = self._beside.match(piece, 1 + piece.startswith(" ", 1))
            if found and found.end() <= _REACH:
                yield end - 1 + found.start(1), end - 1 + found.end(1)
        for start, end in () if self._before else _occurrences(folded, self._after):
            low = max(start - _REACH, 0)
            found = self._beside.search(text[low:end], int(low > 0))
            if found and (not low or found.start() > 1):
                yield low + found.start(1), low + found.end(1)

    def places(self, text: str, folded: str) -> Iterator[tuple[int, int]]:
        """Yield where the pattern may hit. The context words are sought in `folded`, a copy of the same length."""
        for found in self._plain.finditer(text):
            yield found.span(self._group)
        if self._before or self._after:
            yield from self._beside_context(text, folded)
