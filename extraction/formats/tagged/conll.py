"""The CoNLL family: a token and its tags a line, and a blank line or a new number after each sentence."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, dropwhile

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, attempt
from extraction.formats.losses import detailed, holding
from extraction.formats.preparing.relabelling import printable
from extraction.formats.source import Source
from extraction.formats.tagged.conll_layout import COMMENT, WITH_POSITION, Layout, layout_of
from extraction.formats.tagged.tag_spelling import BARE, PREFIX, standard_tag, standard_tags
from extraction.formats.tagged.tokens import (
    join_tokens,
    layered_spans,
    locate_tokens,
    tagged_spans,
    tokens_and_tags,
)
from extraction.formats.unread import TAG_COLUMNS
from extraction.records import MAX_TEXT, check_text
from extraction.spans import Answer, Example
from extraction.tags import Scheme

_ = gettext_noop
_BLANK = re.compile(r"\s")
_SUFFIXES = (".conll", ".bio", ".bmes", ".bioes", ".iob", ".iob2")


@dataclass
class _Sentence:
    line: int = 0
    rows: list[list[str]] = field(default_factory=list)
    bad: list[Refused] = field(default_factory=list)
    text: str = ""  # from a "# text = " comment


def recognise(source: Source) -> bool:
    """Say whether the source holds a token and its tags a line."""
    return source.suffix in _SUFFIXES or layout_of(source) is not None


def _is_tagged(layout: Layout, row: list[str]) -> bool:
    if layout.crowd:
        return len(row) == layout.width and all(tag == "?" or standard_tag(tag, PREFIX) for tag in row[1:])
    return all(standard_tag(row[column], spelling) for column, spelling in layout.tags.items())


def _is_comment(layout: Layout, line: str, row: list[str]) -> bool:
    """A # may also be a token. Where any word could be a tag, only an O proves that."""
    if COMMENT.match(line) or (line[0] == "#" and not _is_tagged(layout, row)):
        return True
    return row[0] == "#" and (layout.numbered or (BARE in layout.tags.values() and "O" not in row))


def _lines(source: Source, layout: Layout) -> Iterator[tuple[int, str]]:
    """The lines below the header, and a blank one."""
    lines = source.lines()
    if layout.header:
        lines = dropwhile(lambda item: layout.cut(item[1]) != layout.header, lines)
    return chain(lines, [(0, "")])


def _sentences(source: Source, layout: Layout) -> Iterator[_Sentence]:
    sentence, names = _Sentence(), dict.fromkeys(layout.sentence, "")
    for number, line in _lines(source, layout):
        cells = layout.cut(line) if line.strip() and not line.startswith("-DOCSTART-") else []
        row = layout.fitted(cells) if any(cells) else []
        if row and (cells == layout.header or (line[0] in '#s"' and _is_comment(layout, line, row))):
            sentence.text = line.removeprefix("# text = ") if line.startswith("# text = ") else sentence.text
            continue
        changed = {n: row[n] for n, name in names.items() if row and row[n].strip() and row[n] != name}
        if sentence.line and (changed or not (row or (layout.named_sentences and number))):
            yield sentence
            sentence = _Sentence()
        if row:
            names |= changed
            sentence.line = sentence.line or number
            sentence.rows.append(row)
            if not _is_tagged(layout, row):
                message = _("Expected a token and a tag such as O or B-PER, but found “%(found)s”.")
                sentence.bad.append(Refused("bad_tag", message, found=" ".join(cells)[:80]).at(line=number))
            if len(sentence.rows) > MAX_TEXT:
                message = _("A sentence may have %(limit)s tokens. Put a blank line after each sentence.")
                raise Refused("text_too_long", message, limit=MAX_TEXT).at(line=sentence.line)


def _as_written(rows: list[list[str]], token: int) -> Iterator[list[str]]:
    """CoNLL-U lists a contraction as 1-2 before its parts, and a word that nobody wrote as 1.1."""
    parts: list[str] = []
    written = ""
    for row in rows:
        if found := re.fullmatch(r"(\d{1,6})-(\d{1,6})", row[0]):
            parts, written = [str(n) for n in range(int(found[1]), int(found[2]) + 1)[:9]], row[token]
        elif row[0] in parts[:1]:
            yield [*row[:token], written, *row[token + 1 :]]
        elif row[0] not in parts and "." not in row[0]:
            yield row


def _parse(layout: Layout, notes: Counter[str], sentence: _Sentence) -> Example:
    rows = list(_as_written(sentence.rows, layout.token)) if layout.numbered else sentence.rows
    tokens = [row[layout.token] or " " for row in rows]
    if layout.positions:
        tokens = [found[1] if (found := WITH_POSITION.fullmatch(token)) else token for token in tokens]
    characters = layout.positions or (layout.characters and all(len(token) == 1 for token in tokens))
    text = check_text(sentence.text or ("".join(tokens) if characters else join_tokens(tokens)))
    places = locate_tokens(text, tokens)
    if not layout.crowd:
        layers = [standard_tags([row[n] for row in rows], spelling) for n, spelling in layout.tags.items()]
        layers += [[standard_tag(row[n], PREFIX) or "O" for row in rows] for n in layout.spare]
        return Example(text, layered_spans(text, places, layers, notes))
    answers = tuple(
        Answer(
            tagged_spans(text, places, [standard_tag(tag, PREFIX) or "O" for tag in tags], notes),
            (),
            f"column-{number}",
        )
        for number, tags in enumerate(zip(*rows, strict=True))
        if number and set(tags) != {"?"}
    )
    return Example(text, answers[0].entities if answers else (), labelled=bool(answers), annotations=answers)


def read(source: Source) -> Iterator[Row]:
    """Read a token and its tags a line."""
    layout = layout_of(source) or Layout()
    if layout.width > 2 and not layout.crowd:
        source.seen["tag_columns"] = ", ".join(str(number + 1) for number in layout.tags)
    source.notes.update(detailed(TAG_COLUMNS, str(number + 1)) for number in layout.unread)
    for sentence in _sentences(source, layout):
        yield from sentence.bad
        if not sentence.bad:
            yield attempt(sentence.line, partial(_parse, layout, source.notes), sentence)


def write(scheme: Scheme, examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write a token and its tag a line."""
    for example in holding(printable(examples, lost), lost):
        tokens, tags = tokens_and_tags(example, scheme, lost)
        lost[_("Documents whose blanks or line breaks are not kept")] += join_tokens(tokens) != example.text
        if spaced := sum(bool(_BLANK.search(span.label)) for span in example.entities):
            lost[_("Entities whose label has _ in place of a blank")] += spaced
            tags = [_BLANK.sub("_", tag) for tag in tags]
        yield "".join([*(f"{token} {tag}\n" for token, tag in zip(tokens, tags, strict=True)), "\n"]).encode()


FORMAT = Format("conll", "CoNLL (BIO)", recognise, read, partial(write, "BIO"), "conll")
BIOES = Format("conll-bioes", "CoNLL (BIOES)", write=partial(write, "BIOES"), extension="conll")
