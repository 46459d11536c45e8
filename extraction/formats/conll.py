"""The CoNLL family: a token and its tag a line, and a blank line after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import chain

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, attempt
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.tokens import TAG, join_tokens, locate_tokens, tagged_spans, tokens_and_tags
from extraction.records import MAX_TEXT, check_text
from extraction.spans import Answer, Example
from extraction.tags import Scheme
from extraction.text import UNSPACED

_ = gettext_noop
_COMMENT = re.compile(r"# *[\w. ]+ = |# new(doc|par)\b")
_WITH_POSITION = re.compile(r"(\ufffd+|.)\d+")
_BLANK = re.compile(r"\s")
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
    crowd: bool = False  # a column an annotator, with ? from those who did not label the sentence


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
    return sum(len(row) > max(column, 1) and bool(TAG.fullmatch(row[column])) for row in rows)


def _is_crowd_row(row: list[str]) -> bool:
    return len(row) > 2 and all(tag == "?" or TAG.fullmatch(tag) for tag in row[1:])


def _layout(source: Source) -> _Layout:
    rows = [_columns(line) for line in source.head if _is_token_line(line)]
    if rows and all(row[0].isdigit() for row in rows) and _tagged(rows, 2) > len(rows) / 2:
        return _Layout(token=1, tag=2)  # Universal NER
    tokens = [row[0] for row in rows]
    chinese = bool(_UNSPACED.search("".join(tokens)))
    positions = chinese and all(_WITH_POSITION.fullmatch(token) for token in tokens)
    crowd = any("?" in row[1:] for row in rows) and sum(map(_is_crowd_row, rows)) > len(rows) / 2
    characters = positions or (chinese and all(len(token) == 1 for token in tokens))
    return _Layout(positions=positions, characters=characters, crowd=crowd)


def recognise(source: Source) -> bool:
    """Say whether the source holds a token and its tag a line."""
    rows = [_columns(line) for line in source.head if _is_token_line(line)]
    named = source.name.lower().endswith((".conll", ".bio", ".bmes", ".bioes", ".iob", ".iob2"))
    layout = _layout(source)
    return named or layout.crowd or _tagged(rows, layout.tag) > len(rows) / 2


def _sentences(source: Source) -> Iterator[_Sentence]:
    sentence = _Sentence()
    for number, line in chain(source.lines(), [(0, "")]):
        if _is_token_line(line):
            sentence.line = sentence.line or number
            sentence.rows.append((number, _columns(line)))
            if len(sentence.rows) > MAX_TEXT:
                message = _("A sentence may have %(limit)s tokens. Put a blank line after each sentence.")
                raise Refused("text_too_long", message, limit=MAX_TEXT).at(line=sentence.line)
        elif line.startswith("# text = "):
            sentence.text = line.removeprefix("# text = ")
        elif sentence.rows and not _COMMENT.match(line):
            yield sentence
            sentence = _Sentence()


def _parse(layout: _Layout, notes: Counter[str], sentence: _Sentence) -> Example:
    rows = [row for _number, row in sentence.rows]
    tokens = [row[layout.token] for row in rows]
    if layout.positions:
        tokens = [found[1] if (found := _WITH_POSITION.fullmatch(token)) else token for token in tokens]
    characters = layout.positions or (layout.characters and all(len(token) == 1 for token in tokens))
    text = check_text(sentence.text or ("".join(tokens) if characters else join_tokens(tokens)))
    places = locate_tokens(text, tokens)
    if not layout.crowd:
        return Example(text, tagged_spans(text, places, [row[layout.tag] for row in rows], notes))
    answers = tuple(
        Answer(
            tagged_spans(text, places, ["O" if tag == "?" else tag for tag in tags], notes),
            (),
            f"column-{number}",
        )
        for number, tags in enumerate(zip(*rows, strict=True))
        if number and set(tags) != {"?"}
    )
    return Example(text, answers[0].entities if answers else (), labelled=bool(answers), annotations=answers)


def read(source: Source) -> Iterator[Row]:
    """Read a token and its tag a line."""
    layout = _layout(source)
    message = _("Expected a token and a tag such as O or B-PER, but found “%(found)s”.")
    for sentence in _sentences(source):
        width = len(sentence.rows[0][1])
        bad = [
            (number, row)
            for number, row in sentence.rows
            if not (_is_crowd_row(row) and len(row) == width if layout.crowd else _tagged([row], layout.tag))
        ]
        for number, row in bad:
            yield Refused("bad_tag", message, found=" ".join(row)[:80]).at(line=number)
        if not bad:
            yield attempt(sentence.line, partial(_parse, layout, source.notes), sentence)


def write(scheme: Scheme, examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write a token and its tag a line."""
    for example in holding(examples, lost):
        tokens, tags = tokens_and_tags(example, scheme, lost)
        lost[_("Documents whose blanks or line breaks are not kept")] += join_tokens(tokens) != example.text
        if spaced := sum(bool(_BLANK.search(span.label)) for span in example.entities):
            lost[_("Entities whose label has _ in place of a blank")] += spaced
            tags = [_BLANK.sub("_", tag) for tag in tags]
        yield "".join([*(f"{token} {tag}\n" for token, tag in zip(tokens, tags, strict=True)), "\n"]).encode()


FORMAT = Format("conll", "CoNLL (BIO)", recognise, read, partial(write, "BIO"), "conll")
BIOES = Format("conll-bioes", "CoNLL (BIOES)", write=partial(write, "BIOES"), extension="conll")
