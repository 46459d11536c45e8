"""The CoNLL family: a token and its tag a line, and a blank line after each sentence."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, pairwise

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, Source, attempt
from extraction.records import check_span, check_text
from extraction.spans import Example, Span
from extraction.tags import tags_to_spans
from extraction.text import UNSPACED, is_unspaced

_ = gettext_noop
_TAG = re.compile(r"O|[BIESMLU]-\S.*")
_COMMENT = re.compile(r"# *[\w. ]+ = |# new(doc|par)\b")
_WITH_POSITION = re.compile(r"(\ufffd+|.)\d+")
_UNSPACED = re.compile(f"[{UNSPACED}]")


@dataclass
class _Sentence:
    line: int = 0
    rows: list[tuple[int, list[str]]] = field(default_factory=list)
    text: str = ""  # from a "# text = " comment


@dataclass(frozen=True)
class _Layout:
    token: int = 0
    tag: int = -1
    positions: bool = False  # Weibo appends to each character its position in the word
    characters: bool = False  # one character a line, blanks included, so nothing stands between tokens


def _columns(line: str) -> list[str]:
    # Not str.split(): the token itself may be a blank or U+3000.
    line = line.rstrip(" \t")
    if "\t" in line:
        first, *rest = line.split("\t")
        return [first.strip(" ") or " ", *(column.strip(" ") for column in rest)]
    columns = [column for column in line.split(" ") if column]
    return [" ", *columns] if line.startswith(" ") and len(columns) == 1 else columns


def _is_token_line(line: str) -> bool:
    return bool(line.strip()) and not line.startswith("-DOCSTART-") and not _COMMENT.match(line)


def _tagged(rows: Sequence[list[str]], column: int) -> int:
    return sum(len(row) > max(column, 1) and bool(_TAG.fullmatch(row[column])) for row in rows)


def _layout(source: Source) -> _Layout:
    rows = [_columns(line) for line in source.head if _is_token_line(line)]
    if rows and all(row[0].isdigit() for row in rows) and _tagged(rows, 2) > len(rows) / 2:
        return _Layout(token=1, tag=2)  # Universal NER
    tokens = [row[0] for row in rows]
    chinese = bool(_UNSPACED.search("".join(tokens)))
    positions = chinese and all(_WITH_POSITION.fullmatch(token) for token in tokens)
    return _Layout(positions=positions, characters=positions or all(len(token) == 1 for token in tokens))


def recognise(source: Source) -> bool:
    rows = [_columns(line) for line in source.head if _is_token_line(line)]
    named = source.name.lower().endswith((".conll", ".bio", ".bmes", ".bioes", ".iob", ".iob2"))
    return named or _tagged(rows, _layout(source).tag) > len(rows) / 2


def _sentences(source: Source) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for number, line in chain(source.lines(), [(0, "")]):
        if _is_token_line(line):
            sentence.line = sentence.line or number
            sentence.rows.append((number, _columns(line)))
        elif line.startswith("# text = "):
            sentence.text = line.removeprefix("# text = ")
        elif sentence.rows and not _COMMENT.match(line):
            yield sentence
            sentence = _Sentence()


def join_tokens(tokens: Sequence[str]) -> str:
    """Chinese with nothing between the tokens, spaced scripts with a blank."""
    if not is_unspaced("".join(tokens)):
        return " ".join(tokens)
    parts = list(tokens[:1])
    for before, after in pairwise(tokens):
        two_words = all(t.isascii() and t.isalpha() and len(t) > 1 for t in (before, after))
        parts.append(" " + after if two_words else after)
    return "".join(parts)


def locate_tokens(text: str, tokens: Sequence[str]) -> list[tuple[int, int]]:
    places, at = [], 0
    for token in tokens:
        if (start := text.find(token, at)) < 0:
            message = _("The token “%(token)s” is not in the sentence's text.")
            raise Refused("token_not_in_text", message, token=token)
        at = start + len(token)
        places.append((start, at))
    return places


def _parse(layout: _Layout, sentence: _Sentence) -> Example:
    tokens = [row[layout.token] for _number, row in sentence.rows]
    if layout.positions:
        tokens = [found[1] if (found := _WITH_POSITION.fullmatch(token)) else token for token in tokens]
    text = check_text(sentence.text or ("".join(tokens) if layout.characters else join_tokens(tokens)))
    places = locate_tokens(text, tokens)
    spans = tags_to_spans([row[layout.tag] for _number, row in sentence.rows])
    return Example(
        text, [check_span(text, Span(places[s.start][0], places[s.end - 1][1], s.label)) for s in spans]
    )


def read(source: Source) -> Iterator[Row]:
    layout = _layout(source)
    message = _("Expected a token and a tag such as O or B-PER, but found “%(found)s”.")
    for sentence in _sentences(source):
        bad = [(number, row) for number, row in sentence.rows if not _tagged([row], layout.tag)]
        for number, row in bad:
            yield Refused("bad_tag", message, found=" ".join(row)[:80]).at(line=number)
        if not bad:
            yield attempt(sentence.line, partial(_parse, layout), sentence)


FORMAT = Format("conll", "CoNLL (BIO, BIOES, BMES)", recognise, read)
