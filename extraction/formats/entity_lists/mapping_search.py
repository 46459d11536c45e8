"""Working out a mapping from a file's first records. Mentions prove a reading; where two readings fit, it asks."""

import re
from collections import Counter
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import takewhile
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Record
from extraction.formats.entity_lists.items import (
    END,
    FIELDS,
    LABEL,
    START,
    Items,
    Sample,
    preferred,
    two_readings,
)
from extraction.formats.entity_lists.mapping import (
    ENDS,
    UNITS,
    Group,
    Links,
    Mapping,
    Mark,
    Text,
    fields_of,
    items_in,
    names_of,
)

_ = gettext_noop
SETTINGS = ("text", "list", "mention", "start", "end", "label", "unit", "base", "ends")
_TEXT = re.compile(r"text|content|sent|token|words|文本|正文", re.IGNORECASE)
_LIST = re.compile(
    r"entit|(?<![a-z])ner|relation|spo|triple|mention|label|annot|span|实体|关系", re.IGNORECASE
)
_TAIL = re.compile(
    r"tail|obj|^t(\.|$)|2|target|尾|客|(?<![a-z])to(?![a-z])|child|dep|dst|dest|^end", re.IGNORECASE
)
_OWN_ID = re.compile(r"(r|rel|relation|link|edge)?_?id", re.IGNORECASE)
_KEY = re.compile(r"id$|^(key|idx|index|编号)$", re.IGNORECASE)
_LINKS = re.compile(r"rel|link|edge|arc|关系", re.IGNORECASE)


def settings_in(option: str) -> dict[str, str]:
    """Read the option `mapping`, such as `text=body; ends=included`."""
    pairs = [part.partition("=") for part in re.split("[;；]", option) if part.strip()]
    settings = {name.strip(): value.strip() for name, _equals, value in pairs}
    allowed = {"unit": UNITS, "ends": ENDS, "base": ("0", "1")}
    if not all(
        name in SETTINGS and value and value in allowed.get(name, [value]) for name, value in settings.items()
    ):
        message = _(
            "Write the mapping as name=value, with ; between. The names are text, list, mention, start, end and label "
            "for fields; unit (characters, utf16, tokens); base (0, 1); and ends (excluded, included, length)."
        )
        raise Refused("bad_mapping", message).at(field="mapping")
    return settings


def _relations(path: str, items: Items, marks: Sequence[Mark]) -> Group | None:
    """A field that starts like one end's mention, as `h.type` or `head_type` does, is that end's type."""
    labels = items.labels(marks)
    head, tail = sorted(marks, key=lambda mark: bool(_TAIL.search(mark.mention)))

    def typed(mark: Mark, other: Mark) -> Mark:
        shared = sum(
            1
            for _pair in takewhile(
                lambda pair: pair[0] == pair[1], zip(mark.mention, other.mention, strict=False)
            )
        )
        stem = mark.mention[:shared] + re.split(r"[._]", mark.mention[shared:])[0]
        own = [
            name for name in labels if re.match(rf"{re.escape(stem)}([._A-Z])", name) and LABEL.search(name)
        ]
        return replace(mark, label=own[0]) if own else mark

    ends = [typed(head, tail), typed(tail, head)]
    others = [name for name in labels if name not in (ends[0].label, ends[1].label)]
    return Group(path, ends, items.one_label(others)) if others else None


def _group(
    path: str, samples: Sequence[Sample], wanted: dict[str, str], *, nested: bool = False
) -> Group | None:
    if not samples:
        return None
    items = Items(samples, wanted)
    marks = items.mentioned()
    if marks and not marks[0].start:
        # Wordings alone are weak proof. Beside offsets that do not fit them, they prove that we do not understand.
        has_offsets = any(
            START.search(name) or END.search(name) or name[-1].isdigit() for name in items.numbers
        )
        if has_offsets or not (_LIST.search(path) or "list" in wanted):
            return None
    if len(marks) == 2:
        return _relations(path, items, marks)
    if (
        not items.labels(marks)
        or not path
        or marks[2:]
        or not (mark := marks[0] if marks else items.counted())
    ):
        return None
    arguments = None
    for name in items.lists if mark.start and not nested else ():
        inner = [(text, each) for text, item in items.samples for each in items_in(item, name)]
        if (found := _group(name, inner, {}, nested=True)) and found.marks[0].start:
            arguments = found
    return Group(path, [replace(mark, label=items.one_label(items.labels([mark])))], arguments=arguments)


def _ends(records: Sequence[Record], path: str, entities: str, key: str, fields: Sequence[str]) -> list[str]:
    """The fields of a list whose values name the record's entities, by `key` or else by position."""
    hits, count, first = Counter[str](), 0, False
    for record in records:
        names = names_of(items_in(record, entities), key)
        if len(set(names)) < len(names):
            return []
        for item in items_in(record, path):
            count += 1
            named = [field for field in fields if str(item.get(field)) in names]
            hits.update(named)
            first = first or any(item[field] == 0 for field in named)
    # Only a 0 shows that positions are not counted from 1.
    return [field for field in fields if hits[field] >= count * 0.95] if key or first else []


def _links(path: str, texts: Sequence[Sample], entities: Group) -> Links | None:
    """Read a list as relations that name their ends by the entities' ids or positions."""
    samples = [(text, item) for text, record in texts for item in items_in(record, path)]
    if not samples or len(entities.marks) > 1 or not entities.marks[0].start:
        return None
    items, records = Items(samples, {}), [record for _text, record in texts]
    fields = [name for name in dict.fromkeys(items.numbers + items.strings) if not _OWN_ID.fullmatch(name)]
    keys = {
        name: None
        for r in records
        for item in items_in(r, entities.path)
        for name in item
        if _KEY.search(name)
    }
    for key in [*keys, ""]:
        ends = [name for name in _ends(records, path, entities.path, key, fields) if not LABEL.search(name)]
        labels = [name for name in items.labels([]) if name not in ends]
        if len(ends) == 2 and labels and bool(_TAIL.search(ends[0])) != bool(_TAIL.search(ends[1])):
            head, tail = sorted(ends, key=lambda name: bool(_TAIL.search(name)))
            return Links(path, head, tail, items.one_label(labels), entities.path, key)
    return None


def _mapping(records: Sequence[Record], text: str, wanted: dict[str, str]) -> Mapping | None:
    texts = []
    for record in records:
        with suppress(Refused):  # the reading reports it
            texts.append(
                (Text(record.get(text)), {k: v for k, v in record.items() if k != text and k[:5] != "meta."})
            )
    paths = list(
        {path: None for _text, record in texts for path, value in record.items() if type(value) is list}
    )
    groups: list[Group] = []
    links: list[Links] = []
    others = sorted(paths[: FIELDS * 4], key=lambda path: bool(_LINKS.search(path)))  # relations last
    for path in [wanted["list"], *filter(_LINKS.search, others)] if "list" in wanted else others:
        linked = (_links(path, texts, group) for group in groups if _LINKS.search(path))
        if found := next(filter(None, linked), None):
            links.append(found)
        elif wanted.get("list") in (None, path) and all(path != group.path for group in groups):
            samples = [(each, item) for each, record in texts for item in items_in(record, path)]
            groups += filter(None, [_group(path, samples, wanted)])
    if not groups and (group := _group("", texts, {})) and all(mark.start for mark in group.marks):
        groups.append(group)
    # Entities first, so that relations find their ends' types.
    return Mapping(text, sorted(groups, key=lambda group: bool(group.relation)), links) if groups else None


def _length(value: Any) -> int:
    if type(value) is list and all(type(token) is str for token in value):
        return sum(map(len, value)) + len(value)
    return len(value) if type(value) is str else 0


def mapping_of(rows: Sequence[Any], wanted: dict[str, str]) -> Mapping | None:
    """Work out the mapping of these records, within what the user wants. None if they list no entities."""
    records = [fields_of(row) for row in rows]
    lengths = {
        name: sum(_length(r.get(name)) for r in records)
        for name in {k: None for r in records[:20] for k in r}
    }
    texts = sorted((name for name in lengths if lengths[name]), key=lengths.__getitem__, reverse=True)[:4]
    if "text" in wanted or lengths.get("text"):
        texts = [wanted.get("text", "text")]
    mappings: list[Mapping] = []
    questions = {}
    for text in texts:
        try:
            mappings += filter(None, [_mapping(records, text, wanted)])
        except Refused as question:
            questions[text] = question
    if proven := [found for found in mappings if found.groups[0].marks[0].mention]:
        return max(proven, key=lambda found: bool(found.groups[0].marks[0].start))
    fitting = preferred([*(found.text for found in mappings), *questions], _TEXT.search)
    if fitting[1:]:
        raise two_readings([{"text": text} for text in fitting])
    if fitting and fitting[0] in questions:
        raise questions[fitting[0]]
    return next((found for found in mappings if found.text == fitting[0]), None)
