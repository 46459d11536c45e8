"""A sentence's tokens and its tags as two lists: in a JSON record, in two cells of a table, or in two files."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import islice, zip_longest
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt
from extraction.formats.source import Source
from extraction.formats.tables.cells import Cells, delimiter_of, text_rows, written_value
from extraction.formats.tagged.tag_spelling import (
    BARE,
    PREFIX,
    are_chunks,
    marks_something,
    spelling_of,
    standard_tags,
)
from extraction.formats.tagged.tokens import join_tokens, layered_spans, locate_tokens
from extraction.formats.unread import name_fields
from extraction.records import expect, parse_record
from extraction.spans import Example

_ = gettext_noop
_TAG_KEYS = ("ner_tags", "tags", "labels", "ner", "label")
_TOKEN_KEYS = ("tokens", "words", "chars", "text", "sentence")
_TWO_TAGS = re.compile(
    r"""(?:\bO|[BI][-_]\w+|[-_][BI])(?:[ \x02]|['"]+,? ?['"]+)(?:O\b|[BIEM][-_]|\w+[-_][BIE]\b)"""
)
_LOOKED_AT = 50  # rows


def items_of(value: Any) -> list[Any]:
    """Read a list, which may be written out in a string or joined by blanks or by Paddle's U+0002."""
    if type(value) is not str:
        return value if type(value) is list else []
    if type(written := written_value(value)) is list:
        return written
    return value.split("\x02") if "\x02" in value else value.split()


def _tokens_of(value: Any, count: int) -> list[Any]:
    """A text that is not cut into as many words as there are tags has a tag for each character."""
    items = items_of(value)
    return list(value) if type(value) is str and len(items) != count and len(value) == count else items


def _text_of(tokens: Sequence[str]) -> str:
    characters = all(len(token) == 1 for token in tokens) and (" " in tokens or not "".join(tokens).isascii())
    return "".join(tokens) if characters else join_tokens(tokens)


@dataclass(frozen=True)
class Lists:
    """Which fields of a file's records hold the tokens and the tags."""

    tokens: str
    tags: Mapping[str, str]  # each field, with its spelling
    numbered: bool = False

    def parse(self, names: Sequence[str], notes: Counter[str], row: Any) -> Example:
        """Read one record. `names` are those of numbered tags."""
        layers = []
        for key, spelling in self.tags.items():
            value = expect(row, dict, "record").pop(key, None)
            tags = items_of(value.strip()) if type(value) is str else expect(value, list, key)
            named = [names[tag] if type(tag) is int and 0 <= tag < len(names) else str(tag) for tag in tags]
            layers.append(standard_tags(named, spelling))
        listed = _tokens_of(row.pop(self.tokens, None), len(layers[0]))
        tokens = [expect(token, str, f"{self.tokens}[]") for token in listed]
        for tags in layers:
            if len(tags) != len(tokens):
                message = _("There are %(tokens)s tokens but %(tags)s tags.")
                raise Refused("tag_count", message, tokens=len(tokens), tags=len(tags))
        example = parse_record({"text": _text_of(tokens)} | row | {"entities": []})
        example.entities = layered_spans(example.text, locate_tokens(example.text, tokens), layers, notes)
        return example


def _tag_fields(records: Sequence[Record]) -> dict[str, str]:
    found = {}
    for key in {key: None for record in records for key in record}:
        lists = [items_of(record.get(key)) for record in records]
        tags = [tag for each in lists for tag in each]
        if all(type(tag) is str for tag in tags) and any(each[1:] for each in lists) and not are_chunks(tags):
            spelling = spelling_of(tags)
            if spelling and key not in _TOKEN_KEYS and (spelling != BARE or key in _TAG_KEYS):
                found[key] = spelling
    return found


def lists_in(records: Sequence[Record]) -> Lists | None:
    """Find the fields of tokens and of tags. None if the records have no such pair."""
    tags = _tag_fields(records)
    if any(type(record.get("tokens")) is list for record in records):
        # Here the names settle it, so that a wrong or numbered tag is reported and not passed over.
        for key in _TAG_KEYS if not tags else ():
            values = [tag for record in records if type(record.get(key)) is list for tag in record[key]]
            if values and all(type(tag) in (int, str) for tag in values):
                return Lists("tokens", {key: PREFIX}, any(type(tag) is int for tag in values))
        if tags:
            return Lists("tokens", tags)
    if not tags or any(record.get("entities") for record in records):
        return None
    counts = [len(items_of(record.get(next(iter(tags))))) for record in records]

    def fit(key: str) -> tuple[bool, bool, bool]:
        fitting = sum(len(_tokens_of(r.get(key), n)) == n for r, n in zip(records, counts, strict=True))
        return (
            fitting * 2 >= len(records),
            type(records[0][key]) is list and "pos" not in key,
            key in _TOKEN_KEYS,
        )

    best = max((key for key in records[0] if key not in tags), key=fit, default=None)
    return Lists(best, tags) if best is not None and fit(best)[0] else None


def _holds_tags(cell: str) -> bool:
    tags = items_of(cell)
    return all(type(tag) is str for tag in tags) and spelling_of(tags) not in (None, BARE)


def _records(source: Source) -> Iterator[tuple[int, Record]]:
    """A table's rows by its header, which is the row before the first with tags."""
    tabbed = sum("\t" in line for line in source.head) * 2 > len(source.head)
    rows: Iterator[Cells] = text_rows(source, "\t" if tabbed else delimiter_of(source))
    names: list[str] = []
    started = False
    for line, row in rows:
        if not (started := started or line > _LOOKED_AT or any(map(_holds_tags, row))):
            names = [cell.strip().lower() for cell in row]
        else:
            yield (
                line,
                {
                    (names[n : n + 1] or [""])[0] or f"column {n + 1}": cell
                    for n, cell in enumerate(row)
                    if cell
                },
            )


def _table_lists(source: Source) -> Lists | None:
    if not _TWO_TAGS.search("\n".join(source.head)):
        return None
    return lists_in([record for _line, record in islice(_records(source), _LOOKED_AT)])


def is_tag_file(source: Source) -> bool:
    """Say whether a file holds tags alone, a sentence a line."""
    lines = [items_of(line) for line in source.head[:_LOOKED_AT]]
    firsts, tags = [str(line[0]) for line in lines if line], [str(tag) for line in lines for tag in line]
    return (
        len(tags) > len(lines)
        and marks_something(tags)
        and spelling_of(firsts) not in (None, BARE)
        and spelling_of(tags) not in (None, BARE)
    )


def fits(tokens: Source, tags: Source) -> bool:
    """Say whether a file's first lines have a token for each tag of another's."""
    counts = [len(items_of(line)) for line in tags.head[:_LOOKED_AT]]
    fitting = sum(len(_tokens_of(line, n)) == n for line, n in zip(tokens.head, counts, strict=False))
    return fitting * 2 > len(counts)


def read_pair(tokens: Source, tags: Source) -> Iterator[Row]:
    """Read a file of sentences with its file of tags."""
    spelling = spelling_of([str(tag) for line in tags.head for tag in items_of(line)]) or PREFIX
    parse = partial(Lists("tokens", {"tags": spelling}).parse, (), tags.notes)
    filled = (((number, line) for number, line in file.lines() if line.strip()) for file in (tokens, tags))
    for (number, sentence), (other, tagged) in zip_longest(*filled, fillvalue=(0, "")):
        yield attempt(other or number, parse, {"tokens": sentence, "tags": tagged})


def recognise(source: Source) -> bool:
    """Say whether the source is a table with a list of tokens and a list of tags in each row, or tags alone."""
    return _table_lists(source) is not None or is_tag_file(source)


def read(source: Source) -> Iterator[Row]:
    """Read a table with a list of tokens and a list of tags in each row."""
    if not (lists := _table_lists(source)):
        message = _("%(name)s has no tokens beside its tags. Put it in a ZIP with the file of its sentences.")
        raise Refused("tags_without_tokens", message, name=source.name)
    for line, record in _records(source):
        row = attempt(line, partial(lists.parse, (), source.notes), record)
        if isinstance(row, Example):
            name_fields(row, source.notes)
        yield row


FORMAT = Format("token-lists", _("Lists of tokens and tags"), recognise, read)
