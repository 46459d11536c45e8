"""Between a text with entities and tokens with tags, for the formats that count tokens."""

import re
from bisect import bisect_left, bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from extraction.errors import Refused, gettext_noop
from extraction.formats.losses import OVERLAPS
from extraction.formats.unread import REPEATED
from extraction.records import check_span
from extraction.spans import Example, Span, flatten
from extraction.tags import Scheme, spans_to_tags, tags_to_spans
from extraction.text import UNSPACED, is_unspaced

_ = gettext_noop
Places = Sequence[tuple[int, int]]
_CHARACTER = re.compile(r"[^\s\ufeff]")
_WORD = re.compile(rf"[^\W{UNSPACED}]+(?:[-'’.,/][^\W{UNSPACED}]+)*|[^\s\ufeff]")
_BETWEEN_BLANKS = re.compile(rf"[^\s\ufeff{UNSPACED}]+|[^\s\ufeff]")
_ALREADY_TOKENS = re.compile(r" [.,](?: |$)")


def join_tokens(tokens: Sequence[str]) -> str:
    """Join tokens into a text. Chinese with nothing between the tokens, spaced scripts with a blank."""
    if not is_unspaced("".join(tokens)):
        return " ".join(tokens)
    parts = list(tokens[:1])
    for before, after in pairwise(tokens):
        two_words = all(t.isascii() and t.isalpha() and len(t) > 1 for t in (before, after))
        parts.append(" " + after if two_words else after)
    return "".join(parts)


def locate_tokens(text: str, tokens: Sequence[str]) -> Places:
    """Find each token in its text."""
    places, at = [], 0
    for token in tokens:
        if (start := text.find(token, at)) < 0:
            message = _("The token “%(token)s” is not in the sentence's text.")
            raise Refused("token_not_in_text", message, token=token)
        at = start + len(token)
        places.append((start, at))
    return places


def tagged_spans(text: str, places: Places, tags: Sequence[str], notes: Counter[str]) -> list[Span]:
    """Turn tokens' tags into spans of characters."""
    spans = tags_to_spans(tags)
    if stray := sum(tags[span.start][0] not in "BSU" for span in spans):
        notes[_("Entities that start without a B tag, read as new entities")] += stray
    return [check_span(text, Span(places[s.start][0], places[s.end - 1][1], s.label)) for s in spans]


def layered_spans(
    text: str, places: Places, layers: Iterable[Sequence[str]], notes: Counter[str]
) -> list[Span]:
    """Turn several rows of tags into one list of spans, which may nest."""
    found = [span for tags in layers for span in tagged_spans(text, places, tags, notes)]
    spans = sorted(set(found))
    if repeated := len(found) - len(spans):
        notes[REPEATED] += repeated
    return spans


def token_places(text: str, spans: Iterable[Span]) -> Iterator[tuple[int, int]]:
    """Cut a text into tokens: a character each for Chinese, else words; and always cut at an entity's edge."""
    pattern = _CHARACTER if is_unspaced(text) else _BETWEEN_BLANKS if _ALREADY_TOKENS.search(text) else _WORD
    edges = sorted({edge for span in spans for edge in (span.start, span.end)})
    for found in pattern.finditer(text):
        start, end = found.span()
        yield from pairwise([start, *edges[bisect_right(edges, start) : bisect_left(edges, end)], end])


def tokens_and_tags(example: Example, scheme: Scheme, lost: Counter[str]) -> tuple[list[str], list[str]]:
    """Cut an example into tokens, each with its tag."""
    spans = flatten(example.entities)
    lost[OVERLAPS] += len(example.entities) - len(spans)
    places = list(token_places(example.text, spans))
    starts = [start for start, _end in places]
    counted = [Span(bisect_left(starts, s.start), bisect_left(starts, s.end), s.label) for s in spans]
    lost[_("Entities whose blanks at an edge are left out")] += sum(
        example.text[span.start].isspace() or example.text[span.end - 1].isspace() for span in spans
    )
    tags = spans_to_tags((span for span in counted if span.start < span.end), len(places), scheme)
    return [example.text[start:end] for start, end in places], tags
