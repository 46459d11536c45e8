"""Offsets that stand apart from their text: PubTator, CHIP's `text|||0 1 PER|||`, and a side file of offsets."""

import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import groupby

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, attempt, check_mention
from extraction.formats.entity_lists import mapping
from extraction.formats.entity_lists.mapping_search import mapping_of, settings_in
from extraction.formats.source import Source
from extraction.formats.text import whole_text
from extraction.formats.unread import CONCEPTS
from extraction.records import MAX_LABEL, parse_record
from extraction.spans import Example

_ = gettext_noop
_PASSAGE = re.compile(r"([^|\t]+)\|[ta]\|(.*)")
_MENTION = re.compile(r"[^\t]+\t(\d{1,9})\t(\d{1,9})\t([^\t]*)\t([^\t]+)(?:\t(.*))?")
_AFTER_BARS = re.compile(r"\s*(\d{1,9})\s+(\d{1,9})\s+(\S+)\s*")
_BARS = "|||"
_OFFSETS = re.compile(r"(?:^|\t)\d{1,9}\t\d{1,9}(?:\t|$)")


def _no_entity(found: str) -> Refused:
    return Refused(
        "bad_line", _("Expected an entity with its offsets, but found “%(found)s”."), found=found[:80]
    )


def _parse_pubtator(notes: Counter[str], lines: list[str]) -> Example:
    if not (passages := [found for line in lines if (found := _PASSAGE.fullmatch(line))]):
        raise Refused("no_text", _("The record has no “%(field)s”."), field="|t|")
    text, entities = " ".join(passage[2] for passage in passages), []
    for line in (line for line in lines if not _PASSAGE.fullmatch(line)):
        if found := _MENTION.fullmatch(line):
            start, end = int(found[1]), int(found[2])
            check_mention(text, start, end, found[3])
            code = (found[5] or "").partition("\t")[0].strip()
            coded = {"code": code} if code.strip("-") and code != "-1" and len(code) <= MAX_LABEL else {}
            entities.append({"start": start, "end": end, "label": found[4], "attributes": coded})
        elif line.count("\t") >= 3 and not _OFFSETS.search(line):
            notes[CONCEPTS] += 1
        else:
            raise _no_entity(line)
    return parse_record({"id": passages[0][1], "text": text, "entities": entities})


def _chip_record(line: str) -> Record:
    text, *marks = line.split(_BARS)
    entities: list[Record] = []
    for mark in filter(str.strip, marks):
        if not (found := _AFTER_BARS.fullmatch(mark)):
            raise _no_entity(mark)
        entities.append({"start": int(found[1]), "end": int(found[2]), "label": found[3]})
    return {"text": text, "entities": entities}


def _parse_chip(ends_included: bool, line: str) -> Example:
    record = _chip_record(line)
    for entity in record["entities"]:
        entity["end"] += ends_included
    return parse_record(record)


def _chip_ends(source: Source) -> str:
    """CHIP's own files include the ends. Others in that shape do not, if only that fits or is clearly neater."""
    wanted = settings_in(source.hints.mapping).get("ends", "included" if source.hints.ends_included else "")
    records = []
    for line in source.head:
        with suppress(Refused):
            records.append(_chip_record(line))
    with suppress(Refused):  # both fit
        known = {"start": "start", "end": "end", "unit": "characters", "base": "0"}
        if not wanted and (found := mapping_of(records, known)):
            return found.groups[0].marks[0].counting.ends
    return wanted or "included"


def _is_pubtator(source: Source) -> bool:
    return any(
        (found := _PASSAGE.fullmatch(line)) and line.startswith(f"{found[1]}|t|") for line in source.head[:1]
    )


def recognise(source: Source) -> bool:
    """Say whether the source is PubTator, or has offsets after three bars."""
    marked = sum(any(map(_AFTER_BARS.fullmatch, line.split(_BARS)[1:2])) for line in source.head)
    return _is_pubtator(source) or marked * 2 > len(source.head)


def read(source: Source) -> Iterator[Row]:
    """Read PubTator's blocks of lines, or a text with its offsets a line."""
    lines = ((number, line) for number, line in source.lines() if line.strip())
    if not _is_pubtator(source):
        source.seen["mapping"] = f"ends={(ends := _chip_ends(source))}"
        yield from (attempt(number, partial(_parse_chip, ends == "included"), line) for number, line in lines)
        return
    for _id, group in groupby(lines, lambda item: re.split(r"[|\t]", item[1], maxsplit=1)[0]):
        numbers, block = zip(*group, strict=True)
        yield attempt(numbers[0], partial(_parse_pubtator, source.notes), list(block))


def is_side_file(source: Source) -> bool:
    """Say whether each of a file's first lines has two offsets between tabs. CCKS leaves some files empty."""
    return (bool(source.head) or source.suffix == ".txt") and all(map(_OFFSETS.search, source.head))


def read_pair(text: Source, marks: Source) -> Iterator[Row]:
    """Read a text with its side file. The wordings in that file prove how its offsets count."""
    items = [line.strip().split("\t") for _number, line in marks.lines() if line.strip()]
    record = {"text": whole_text(text).rstrip("\r\n"), "entities": items, "meta": {"file": text.name}}
    if not items:
        yield attempt(None, parse_record, record)
    elif found := mapping_of([record], settings_in(marks.hints.mapping)):
        yield attempt(None, partial(mapping.parse, found, marks.notes), record)
    else:
        yield Refused("no_mapping", _("These offsets do not fit %(name)s. Check them."), name=text.name)


FORMAT = Format("standoff", "PubTator, CHIP", recognise, read)
