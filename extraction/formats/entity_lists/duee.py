"""DuEE's `event_list`. DuEE-Fin has no offsets, so there an argument is the mention nearest to its trigger."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import gettext_noop
from extraction.formats.base import (
    Format,
    Record,
    Row,
    check_mention,
    json_lines,
    objects,
    read_json,
    surveyed,
)
from extraction.formats.entity_lists.mapping import number_in
from extraction.formats.events import event_types, events_in
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.unread import EVENTS, SHARED_TRIGGERS, incomplete
from extraction.records import check_text, expect, parse_record
from extraction.spans import Example, Span

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds DuEE's events."""
    events = source.items_under("event_list")
    return source.has_key("event_list") and all(
        type(e) is dict and "event_type" in e and type(e.get("trigger")) is str for e in events
    )


def _entity(text: str, item: Record, field: str, label: Any, near: int, notes: Counter[str]) -> Record | None:
    """Place a trigger or an argument. None if it has no offset and is not in the text."""
    mention = expect(item.get(field) or "", str, field)
    if (start := item.get(f"{field}_start_index")) is not None:
        start = expect(number_in(start), int, f"{field}_start_index")
        check_mention(text, start, start + len(mention), mention)
    elif starts := [found.start() for found in re.finditer(re.escape(mention), text) if mention]:
        notes[_("Triggers and arguments that occur more than once, given one mention")] += len(starts) > 1
        start = min(starts, key=lambda at: abs(at - near))
    else:
        return None
    return {"start": start, "end": start + len(mention), "label": label}


def _parse(notes: Counter[str], row: Any) -> Example:
    text = check_text(expect(row, dict, "record").get("text"))
    if "event_list" not in row:
        return parse_record(row)
    entities: list[Record] = []
    relations, triggers, lost = [], [], 0
    for event in objects(row.pop("event_list"), "event_list"):
        arguments = objects(event.get("arguments"), "arguments")
        first = text.find(str(arguments[0].get("argument"))) if arguments else 0
        if not (trigger := _entity(text, event, "trigger", event.get("event_type"), first, notes)):
            lost += max(len(arguments), 1)
            continue
        notes[SHARED_TRIGGERS] += trigger in triggers
        triggers.append(trigger)
        head = len(entities)
        entities.append(trigger)
        for argument in arguments:
            label = argument.get("argument_type") or argument.get("role")
            if found := _entity(text, argument, "argument", label, trigger["start"], notes):
                relations.append({"head": head, "tail": len(entities), "label": argument.get("role")})
                entities.append(found)
            else:
                lost += 1
    notes[EVENTS] += lost
    example = parse_record(row | {"entities": entities, "relations": relations})
    example = example.with_answer(example.answer.in_order())
    return incomplete(example, notes) if lost else example


def read(source: Source) -> Iterator[Row]:
    """Read DuEE's events."""
    return read_json(source, partial(_parse, source.notes))


def _record(example: Example, types: set[str], lost: Counter[str]) -> Record:
    def placed(field: str, span: Span) -> Record:
        return {field: example.text[span.start : span.end], f"{field}_start_index": span.start}

    def argument(role: str, span: Span) -> Record:
        typed = {} if span.label == role else {"argument_type": span.label}  # our own field
        return {"role": role, **placed("argument", span), "alias": [], **typed}

    spans, events = example.entities, events_in(example, types)
    roles = [link for links in events.values() for link in links]
    lost[_("Entities in no event, left out")] += len(spans) - len({*events, *(link.tail for link in roles)})
    lost[_("Relations left out")] += len(example.relations) - len(roles)
    listed = [
        {"event_type": spans[head].label, "class": spans[head].label.partition("-")[0]}
        | placed("trigger", spans[head])
        | {"arguments": [argument(link.label, spans[link.tail]) for link in links]}
        for head, links in events.items()
    ]
    record: Record = {"text": example.text, "id": example.id, "meta": example.meta}
    record |= {"event_list": listed} if example.labelled else {}
    return {name: value for name, value in record.items() if value not in (None, {})}


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write DuEE's events."""
    with surveyed(holding(examples, lost, "id", "meta", "relations", "unlabelled")) as (survey, again):
        types = event_types(survey)
        yield from json_lines(_record(example, types, lost) for example in again)


FORMAT = Format("duee", _("Events (DuEE)"), recognise, read, write, "json")
