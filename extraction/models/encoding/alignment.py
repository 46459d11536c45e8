"""Text to tokens that know their offsets, and spans between characters and tokens."""

import re
from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import pairwise
from typing import Any

from extraction.spans import Span
from extraction.text import SENTENCE_ENDS, UNSPACED, fold

OVERLAP = 40  # characters that neighbouring windows share

_CHARACTERS = re.compile(r"\S")
_WORDS = re.compile(f"[^\\W\\d_{UNSPACED}]{{1,40}}|\\d{{1,40}}|\\S")
_PLAIN_MARKS = str.maketrans("“”‘’—–…", "\"\"''--.")  # not in bert-base-chinese's vocabulary


@dataclass(frozen=True)
class Tokens:
    ids: list[int]
    starts: list[int]
    ends: list[int]

    def __len__(self) -> int:
        return len(self.ids)

    def to_tokens(self, span: Span) -> Span | None:
        """Give the same span, counted in tokens; None if it holds only blanks."""
        first, after = bisect_right(self.ends, span.start), bisect_left(self.starts, span.end)
        return replace(span, start=first, end=after) if first < after else None

    def to_characters(self, span: Span) -> Span:
        """Give a span of tokens, counted in characters."""
        return Span(self.starts[span.start], self.ends[span.end - 1], span.label, span.confidence)


@dataclass(frozen=True)
class InputWindow:
    """What the model reads: one window."""

    ids: list[int]
    context: Sequence[int] = ()
    features: Any = None  # an array of (tokens, dictionary features), if the recipe reads them

    def framed(self, first: int, last: int) -> list[int]:
        """Give the encoder's input: the context and then the text, among the special tokens."""
        return [first, *([*self.context, last] if self.context else []), *self.ids, last]


class Aligner:
    """Cuts the text itself and asks the tokenizer only about the pieces.

    Tokenizers drop some characters and merge others; this way every character but a blank
    belongs to exactly one token, whichever tokenizer is used.
    """

    def __init__(
        self, tokenizer: Any, unknown: int = 0, *, by_character: bool, always_blank: bool = False
    ) -> None:
        """`tokenizer` is one of the tokenizers library, and `unknown` the id of its unknown token."""
        self._tokenizer, self._unknown, self._always_blank = tokenizer, unknown, always_blank
        self._pieces = _CHARACTERS if by_character else _WORDS
        self._subwords = lru_cache(maxsize=100_000)(self._look_up)

    def _look_up(self, piece: str, blank: str) -> list[tuple[int, int, int]]:
        if self._tokenizer is None:  # for methods with no vocabulary: a piece is a token
            return [(0, 0, len(piece))]
        unknown = self._unknown
        for spelling in (piece, fold(piece).translate(_PLAIN_MARKS)):
            found = self._tokenizer.encode(blank + spelling, add_special_tokens=False)
            if unknown not in found.ids:
                break
        # Of tokens that end at the same character (a lone ▁, the bytes of a rare one), keep the last.
        by_end = {
            end - len(blank): token
            for token, (_start, end) in zip(found.ids, found.offsets, strict=True)
            if end > len(blank)
        }
        by_end.setdefault(len(piece), unknown)
        return [(by_end[end], start, end) for start, end in pairwise([0, *by_end])]

    def tokenize(self, text: str, spans: Iterable[Span] = ()) -> Tokens:
        """Cut a text into tokens with their offsets. No token reaches across an edge of `spans`."""
        cuts = sorted({0, len(text), *(edge for span in spans for edge in (span.start, span.end))})
        tokens = Tokens([], [], [])
        for left, right in pairwise(cuts):
            for piece in self._pieces.finditer(text, left, right):
                at = piece.start()
                # A blank tells byte-level tokenizers that a word starts, which a comma after one does not.
                opens = self._always_blank or not at or text[at - 1].isspace()
                for token, start, end in self._subwords(piece[0], " " * opens):
                    tokens.ids.append(token)
                    tokens.starts.append(at + start)
                    tokens.ends.append(at + end)
        return tokens


def windows(text: str, tokens: Tokens, size: int) -> list[range]:
    """Choose stretches of at most `size` tokens that cover the text, ending at a sentence end where one is near."""
    found, first = [], 0
    while len(tokens) - first > size:
        late = range(first + size, first + size // 2, -1)
        after = next((at for at in late if _ends_sentence(text, tokens, at)), first + size)
        found.append(range(first, after))
        shared = bisect_left(tokens.starts, tokens.ends[after - 1] - OVERLAP)
        first = max(shared, (first + after + 1) // 2)  # always move on, however small the window
    return [*found, range(first, len(tokens))] if len(tokens) else []


def _ends_sentence(text: str, tokens: Tokens, after: int) -> bool:
    last_and_gap = text[tokens.ends[after - 1] - 1 : tokens.starts[after]]
    return last_and_gap != "." and any(mark in SENTENCE_ENDS for mark in last_and_gap)  # not the dot of 3.5
