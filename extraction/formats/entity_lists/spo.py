"""`spo_list`, as in DuIE and CMeIE: relations between strings, with no offsets."""

import re
from bisect import bisect_left
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, json_lines, objects, read_json
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.unread import SLOTS, SLOTS_KEY
from extraction.records import expect, parse_record
from extraction.spans import Example
from extraction.text import fold

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds subject–predicate–object triples."""
    triples = source.items_under("spo_list")
    return source.has_key("spo_list") and (
        not triples or any(type(t) is dict and "subject" in t for t in triples)
    )


def _starts(text: str, wording: str) -> list[int]:
    if wording not in text:
        text, wording = fold(text), fold(wording)
    if not wording or wording not in text:
        raise Refused("mention_not_found", _("“%(mention)s” is not in the text."), mention=wording[:80])
    return [found.start() for found in re.finditer(re.escape(wording), text)]


def nearest_pair(text: str, head: str, tail: str) -> tuple[int, int, bool]:
    """Find where the two start, as near as can be without overlapping; and whether there was a choice."""
    heads, tails = _starts(text, head), _starts(text, tail)
    pairs = []
    for start in heads:
        if (after := bisect_left(tails, start + len(head))) < len(tails):
            pairs.append((tails[after] - start - len(head), start, tails[after]))
        if before := bisect_left(tails, start - len(tail) + 1):
            pairs.append((start - tails[before - 1] - len(tail), start, tails[before - 1]))
    _gap, first, second = min(pairs, default=(0, heads[0], tails[0]))
    return first, second, len(heads) > 1 or len(tails) > 1


def _value(slots: Any) -> Any:
    return slots.get("@value") if type(slots) is dict else slots


def _parse(notes: Counter[str], row: Any) -> Example:
    text = expect(expect(row, dict, "record").get("text"), str, "text")
    row.pop("postag", None)
    if "spo_list" not in row:
        return parse_record(row)
    entities: list[Record] = []
    relations = []
    for triple in objects(row.pop("spo_list"), "spo_list"):
        head, tail = (
            expect(triple.get("subject"), str, "subject"),
            expect(_value(triple.get("object")), str, "object"),
        )
        first, second, chosen = nearest_pair(text, head, tail)
        notes[_("Triples with a wording that occurs more than once, given its nearest mention")] += chosen
        if type(triple["object"]) is dict and len(triple["object"]) > 1:
            notes[SLOTS] += 1
            row.setdefault(SLOTS_KEY, []).append(triple)
        relations.append({"head": len(entities), "tail": len(entities) + 1, "label": triple.get("predicate")})
        for start, wording, kind in ((first, head, "subject_type"), (second, tail, "object_type")):
            entities.append({"start": start, "end": start + len(wording), "label": _value(triple.get(kind))})
    example = parse_record(row | {"entities": entities, "relations": relations})
    notes[_("Triples that are listed twice, kept once")] += len(relations) - len(example.relations)
    return example


def read(source: Source) -> Iterator[Row]:
    """Read subject–predicate–object triples."""
    return read_json(source, partial(_parse, source.notes))


def _record(example: Example, lost: Counter[str]) -> Record:
    triples = []
    for link in example.relations:
        head, tail = example.entities[link.head], example.entities[link.tail]
        subject, thing = example.text[head.start : head.end], example.text[tail.start : tail.end]
        moved = nearest_pair(example.text, subject, thing)[:2] != (head.start, tail.start)
        lost[_("Relations whose wording alone points at another mention")] += moved
        triple: Record = {"subject": subject, "subject_type": head.label, "predicate": link.label}
        triples.append(triple | {"object": {"@value": thing}, "object_type": {"@value": tail.label}})
    linked = {end for link in example.relations for end in (link.head, link.tail)}
    lost[_("Entities in no relation, left out")] += len(example.entities) - len(linked)
    record: Record = {"id": example.id, "text": example.text, "meta": example.meta, "spo_list": triples}
    return {name: value for name, value in record.items() if value not in (None, {})}


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write subject–predicate–object triples."""
    return json_lines(
        _record(example, lost) for example in holding(examples, lost, "id", "meta", "relations")
    )


FORMAT = Format("spo", "spo_list (DuIE, CMeIE)", recognise, read, write, "json")
