"""Entities marked inside the text, a document a line: {{label:text}}, [@text#Label*], <label>text</label>, word/tag."""

import html
import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, attempt
from extraction.formats.source import Source
from extraction.formats.tagged import word_tags
from extraction.records import check_span, check_text
from extraction.spans import Example, Span

_ = gettext_noop
_HTML = (
    "a|b|i|u|s|p|br|hr|em|strong|span|div|font|h[1-6]|li|ul|ol|table|t[rdh]|tbody|thead|img|su[bp]|code|pre|"
    "html|head|body|title|script|style|meta|link|center|small|big|blockquote|section|article|d[ltd]|label|button"
)
_TYPE = re.compile(r"""\b(?:type|label|class)\s*=\s*["']([^"']+)["']""", re.IGNORECASE)


@dataclass(frozen=True)
class _Markup:
    """Marks that open and close an entity. The label stands in either, as the group `first` or `last`."""

    marks: re.Pattern[str]
    plain: Callable[[str], str] = str  # turns what stands between marks into text


_MARKUPS = [
    _Markup(re.compile(r"(?P<open>\{\{(?P<first>[^{}:\s]{1,100}):)|\}\}")),
    _Markup(re.compile(r"(?P<open>\[[@$])|#(?P<last>[^#\[\]*]{1,100})\*\]")),
    _Markup(
        re.compile(
            rf"(?P<open><(?!(?:{_HTML})\b)(?P<first>[^\W\d][\w.-]{{0,99}})(?P<about>\s[^<>]{{0,500}})?(?<!/)>)"
            rf"|</(?!(?:{_HTML})\b)(?P<closes>[^\W\d][\w.-]{{0,99}})>"
        ),
        partial(re.compile(r"&(?:lt|gt|amp|quot|apos|#\d{1,6});").sub, lambda found: html.unescape(found[0])),
    ),
]


def _unpaired(mark: str) -> Refused:
    return Refused(
        "bad_markup", _("“%(mark)s” has no partner. Close each entity that is opened."), mark=mark[:80]
    )


def _parse(markup: _Markup, line: str) -> Example:
    pieces, spans, length, at = [], [], 0, 0
    opened: list[tuple[int, re.Match[str]]] = []
    for mark in markup.marks.finditer(line):
        pieces.append(markup.plain(line[at : mark.start()]))
        length, at = length + len(pieces[-1]), mark.end()
        if mark["open"]:
            opened.append((length, mark))
            continue
        if not opened:
            raise _unpaired(mark[0])
        start, opening = opened.pop()
        first, last = opening.groupdict(), mark.groupdict()
        if last.get("closes") not in (None, first.get("first")):
            raise _unpaired(mark[0])
        typed = _TYPE.search(first.get("about") or "")  # MUC's <ENAMEX TYPE="PERSON">
        spans.append(Span(start, length, typed[1] if typed else first.get("first") or last["last"]))
    if opened:
        raise _unpaired(opened[-1][1][0])
    text = check_text("".join([*pieces, markup.plain(line[at:])]))
    return Example(text, sorted({check_span(text, span) for span in spans}))


def _marked_lines(markup: _Markup, lines: Sequence[str]) -> int:
    """Count the lines that have an entity with text beside it, less those that are one element, as in XML."""
    rows = [
        attempt(None, partial(_parse, markup), line.strip()) for line in lines if markup.marks.search(line)
    ]
    good = [row for row in rows if isinstance(row, Example)]
    whole = sum(markup is _MARKUPS[-1] and max(map(len, row.entities)) == len(row.text) for row in good)
    return len(good) - whole if (len(good) - whole) * 2 >= len(rows) else 0


def _parser(source: Source, share: float) -> Callable[[Counter[str], str], Example] | None:
    """Find the markup that at least this share of the first lines has."""
    lines = source.head
    markup = max(_MARKUPS, key=lambda markup: _marked_lines(markup, lines))
    if (count := _marked_lines(markup, lines)) and count >= len(lines) * share:
        return lambda notes, line: _parse(markup, line)
    return word_tags.parser_for(lines)


def recognise(source: Source) -> bool:
    """Say whether the source marks entities inside its lines. A stray mark in plain text is not enough."""
    other = source.suffix in (".csv", ".json", ".jsonl", ".html", ".htm") or source.opening.startswith(
        "<?xml"
    )
    return not other and _parser(source, 0.1) is not None


def read(source: Source) -> Iterator[Row]:
    """Read lines whose entities are marked inside them."""
    if not (parse := _parser(source, 0)):
        raise Refused(
            "no_markup",
            _("The first lines of %(name)s mark no entity. Choose another format."),
            name=source.name,
        )
    return (
        attempt(number, partial(parse, source.notes), line) for number, line in source.lines() if line.strip()
    )


FORMAT = Format("inline", _("Markup inside the text"), recognise, read)
