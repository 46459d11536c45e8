"""spaCy's `.spacy`: compressed MessagePack, with all documents' tokens in one table. spaCy itself is not needed."""

import struct
import zlib
from array import array
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from functools import cache
from itertools import accumulate, pairwise
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats import zips
from extraction.formats.base import Format, Record, Row, attempt, surveyed
from extraction.formats.categories import names_in, scores
from extraction.formats.losses import holding
from extraction.formats.peers.spacy import flat_entities
from extraction.formats.peers.spacy_strings import SYMBOLS, string_id
from extraction.formats.source import Source
from extraction.formats.tagged.tokens import token_places
from extraction.formats.unread import LAYERS, incomplete
from extraction.records import parse_record
from extraction.spans import Example, Span

_ = gettext_noop
MAX_UNPACKED = 2**30  # the format can only be read whole
_TEXT, _PLACE, _LABEL, _CODE = map(string_id, ("ORTH", "ENT_IOB", "ENT_TYPE", "ENT_KB_ID"))
_UNKNOWN, _INSIDE, _OUTSIDE, _BEGINS = range(4)
_SPAN = struct.Struct(">QQllll")  # its code, its label, then its start and end in tokens and in characters


def recognise(source: Source) -> bool:
    """Say whether the source is a DocBin."""
    with suppress(zlib.error):
        return b"\xa5attrs" in zlib.decompressobj().decompress(source.start, 30)
    return source.suffix == ".spacy"


def _numbers(kind: str, data: bytes) -> Sequence[int]:
    return memoryview(data).cast(kind)  # type: ignore[call-overload, no-any-return]  # typeshed wants a literal


def _entities(
    rows: Sequence[Mapping[int, int]], places: Sequence[tuple[int, int]], strings: Mapping[int, str]
) -> list[Record]:
    entities: list[Record] = []
    for row, (start, end) in zip(rows, places, strict=True):
        if row.get(_PLACE) == _BEGINS and row.get(_LABEL):
            code = {"code": strings[row[_CODE]]} if row.get(_CODE) else {}
            entities.append({"start": start, "end": end, "label": strings[row[_LABEL]], "attributes": code})
        elif row.get(_PLACE) == _INSIDE and entities:
            entities[-1]["end"] = end
    return entities


def _grouped_spans(packed: bytes, strings: Mapping[int, str]) -> Iterator[Record]:
    """Read `doc.spans`, where spaCy keeps entities that may overlap."""
    import msgpack

    for group in msgpack.unpackb(packed, strict_map_key=False) if packed else ():
        for span in msgpack.unpackb(group)["spans"]:
            _code, label, _first, _last, start, end = _SPAN.unpack(span[-_SPAN.size :])
            if label:
                yield {"start": start, "end": end, "label": strings[label]}


def _records(content: Record) -> Iterator[tuple[Record, bool]]:
    """Each document, and whether some of its tokens were left without an answer."""
    strings = {string_id(string): string for string in (*SYMBOLS, *content["strings"])}
    columns, table = content["attrs"], _numbers("Q", content["tokens"])
    wanted = {name: columns.index(name) for name in (_TEXT, _PLACE, _LABEL, _CODE) if name in columns}
    ends = accumulate(_numbers("i", content["lengths"]), initial=0)
    for number, (first, last) in enumerate(pairwise(ends)):
        rows = [
            {name: table[n * len(columns) + at] for name, at in wanted.items()} for n in range(first, last)
        ]
        words = [strings[row[_TEXT]] for row in rows]
        pieces = [
            word + " " * space for word, space in zip(words, content["spaces"][first:last], strict=True)
        ]
        places = [
            (at, at + len(word))
            for word, at in zip(words, accumulate(map(len, pieces), initial=0), strict=False)
        ]
        record: Record = {"text": "".join(pieces)}
        groups = content["span_groups"][number] if "span_groups" in content else b""
        entities = _entities(rows, places, strings) + list(_grouped_spans(groups, strings))
        answered = {row.get(_PLACE, _UNKNOWN) != _UNKNOWN for row in rows}
        if entities or True in answered:
            record["entities"] = entities
        if cats := content["cats"][number]:
            record["categories"] = names_in(cats)
        yield record, len(answered) > 1


def read(source: Source) -> Iterator[Row]:
    """Read a DocBin's texts, entities, span groups and categories."""
    import msgpack

    try:
        unpacked = zlib.decompressobj().decompress(source.path.read_bytes(), MAX_UNPACKED)
        if len(unpacked) == MAX_UNPACKED:
            raise zips.too_large(source, MAX_UNPACKED)
        content = msgpack.unpackb(unpacked, strict_map_key=False)
        # Custom attributes, in which projects keep their relations.
        source.notes[LAYERS] += sum(len(data or b"") > 1 for data in content.get("user_data", ()))
        for number, (record, partial) in enumerate(_records(content), 1):
            source.progress = number / len(content["cats"])
            row = attempt(number, parse_record, record)
            row.in_array = True
            yield incomplete(row, source.notes) if partial and isinstance(row, Example) else row
    except (zlib.error, struct.error, ValueError, LookupError, TypeError, AttributeError) as error:
        raise zips.damaged(source) from error


def _tokens(text: str, spans: Sequence[Span]) -> Iterator[tuple[int, int, bool]]:
    """Each token's start and end, and whether a blank follows it. Any further white space is a token of its own."""
    places = list(token_places(text, spans))
    edges = sorted(
        {0, len(text), *(edge for place in places for edge in place)}
        | {e for s in spans for e in (s.start, s.end)}
    )
    at = 0
    for end in edges:
        if at < end:
            spaced = text[end : end + 1] == " " and not text[at:end].isspace()
            yield at, end, spaced
            at = end + spaced


def _tags(example: Example, spans: Sequence[Span], starts: Iterable[int]) -> Iterator[tuple[int, str]]:
    waiting = list(reversed(spans))
    for start in starts:
        while waiting and waiting[-1].end <= start:
            waiting.pop()
        if waiting and waiting[-1].start <= start:
            yield _BEGINS if start == waiting[-1].start else _INSIDE, waiting[-1].label
        else:
            yield _OUTSIDE if example.labelled else _UNKNOWN, ""


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write a DocBin that `spacy train` takes."""
    import msgpack

    strings: set[str] = set()

    @cache
    def number(string: str) -> int:
        strings.add(string)
        return string_id(string)

    table, lengths, spaces, cats = array("Q"), array("i"), bytearray(), []
    with surveyed(holding(examples, lost, "categories", "unlabelled")) as (survey, again):
        for example in again:
            spans = flat_entities(example, lost)
            tokens = list(_tokens(example.text, spans))
            for (start, end, spaced), (place, label) in zip(
                tokens, _tags(example, spans, (t[0] for t in tokens)), strict=True
            ):
                table.extend((number(example.text[start:end]), place, number(label)))
                spaces.append(spaced)
            lengths.append(len(tokens))
            cats.append(scores(example, survey.categories))
    content: dict[str, Any] = {"version": "0.1", "attrs": [_TEXT, _PLACE, _LABEL], "strings": sorted(strings)}
    content |= {"tokens": memoryview(table), "spaces": spaces, "lengths": memoryview(lengths), "cats": cats}
    yield zlib.compress(msgpack.packb(content))


FORMAT = Format("spacy-binary", "spaCy (.spacy)", recognise, read, write, "spacy")
