"""Prodigy's JSONL. Its pattern files are rules: see extraction/rules/prodigy.py."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats import jsonl
from extraction.formats.base import (
    Format,
    Record,
    Row,
    by_author,
    check_mention,
    objects,
    offsets,
    position,
    read_json,
    signed,
)
from extraction.formats.source import Source
from extraction.formats.units import Units
from extraction.formats.unread import BETWEEN_WORDS
from extraction.records import expect
from extraction.spans import Example

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds Prodigy's JSONL."""
    spans = [span for span in source.items_under("spans") if type(span) is not dict or "label" not in span]
    return source.has_key("_task_hash", "_input_hash") or (source.has_key("spans") and not spans)


def _entity(text: str, span: Record, units: Units) -> Record:
    start, end = offsets(span)
    if span.get("text") not in (None, text[start:end]):
        if text[units.from_utf16(start) : units.from_utf16(end)] == span["text"]:
            start, end = units.from_utf16(start), units.from_utf16(end)
        check_mention(text, start, end, span["text"])
    return {"start": start, "end": end, "label": span.get("label")}


def _parse(source: Source, row: Any) -> Example:
    text = expect(expect(row, dict, "record").get("text"), str, "text")
    spans, links = objects(row.get("spans"), "spans"), objects(row.get("relations"), "relations")
    record = {
        key: row[key]
        for key in row
        if key[:1] != "_" and key not in ("spans", "tokens", "relations", "answer")
    }
    if row.get("answer") in ("reject", "ignore"):
        source.notes[_("Rejected or ignored answers, whose texts are imported unlabelled")] += 1
        return jsonl.parse(source, record)
    if "answer" not in row and "_task_hash" in row:  # a question that nobody has answered
        record["status"] = "unlabelled"
    units = Units(text)
    entities = [_entity(text, span, units) for span in spans]
    by_last_token = {str(span.get("token_end")): number for number, span in enumerate(spans)}

    def end_of(link: Record, side: str) -> int | None:
        if type(span := link.get(f"{side}_span")) is not dict:
            return position(by_last_token, link.get(side))
        if not span.get("label"):
            return None
        entities.append(_entity(text, span, units))  # one that is listed twice counts once
        return len(entities) - 1

    relations = [
        {"head": end_of(r, "head"), "tail": end_of(r, "child"), "label": r.get("label")} for r in links
    ]
    record["relations"] = [r for r in relations if None not in (r["head"], r["tail"])]
    left_out = len(relations) - len(record["relations"])
    source.notes[BETWEEN_WORDS] += left_out
    if "spans" in row or "answer" in row:
        record["entities"] = entities
    return signed(jsonl.parse(source, record), row.get("_annotator_id") or row.get("_session_id"))


def read(source: Source) -> Iterator[Row]:
    """Read Prodigy's JSONL."""
    rows = read_json(source, partial(_parse, source))
    return by_author(rows, source.notes)


FORMAT = Format("prodigy", "Prodigy", recognise, read)
