"""Records with a list of entities under any names, in JSON or in a CSV file's cells."""

from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import replace
from functools import partial
from itertools import islice
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats import entity_table
from extraction.formats.base import Format, Row, attempt, merged
from extraction.formats.entity_lists.mapping import Counting, Group, Links, Mapping, Mark, fields_of, parse
from extraction.formats.entity_lists.mapping_search import mapping_of, settings_in
from extraction.formats.source import Source
from extraction.formats.tables import table
from extraction.formats.tables.cells import written_value
from extraction.formats.unread import FIELDS, name_fields
from extraction.spans import Example, Relation, Span

_ = gettext_noop
_LOOKED_AT = 300  # records


def _is_table(source: Source) -> bool:
    return not source.samples and table.recognise_csv(source) and not entity_table.recognise(source)


def _table_records(source: Source, notes: Counter[str]) -> Iterator[tuple[int | None, Any]]:
    """The table's reader finds the text. Its other cells are read here, so what it says of those is dropped."""
    own = Source(source.path, source.name, source.encoding, source.hints)
    own.limit, own.seen, own.groups = source.limit, source.seen, source.groups
    for row in table.read_csv(own):
        source.progress = own.progress
        if isinstance(row, Refused):
            yield row.line, row
        else:
            cells = {
                name: cell if (value := written_value(cell)) is None else value
                for name, cell in row.meta.items()
            }
            categories = {"categories": [each.label for each in row.categories]} if row.categories else {}
            yield row.line, cells | categories | {"text": row.text, "id": row.id}
    notes.update({key: count for key, count in own.notes.items() if not key.startswith(FIELDS)})


def _records(source: Source, notes: Counter[str], inside: str = "") -> Iterator[tuple[int | None, Any]]:
    if _is_table(source):
        yield from _table_records(source, notes)
        return
    for number, record in source.records():
        listed = fields_of(record).get(inside) if inside else None
        yield from enumerate(listed, 1) if type(listed) is list else [(number, record)]


def _mapping(source: Source) -> Mapping | None:
    wanted = settings_in(source.hints.mapping)
    if source.hints.column and not _is_table(source):
        wanted.setdefault("text", source.hints.column)
    if source.hints.ends_included:
        wanted.setdefault("ends", "included")
    rows = [record for _number, record in islice(_records(source, Counter()), _LOOKED_AT)]
    if len(rows) == 1 and "text" not in (fields := fields_of(rows[0])):
        for path, value in fields.items():
            if (
                type(value) is list
                and (found := mapping_of(value[:_LOOKED_AT], wanted))
                and found.groups[0].path
            ):
                return replace(found, records=path)
    return mapping_of(rows, wanted)


def _links_by_id(source: Source) -> bool:
    with suppress(Refused):
        return bool((mapping := _mapping(source)) and mapping.links)
    return False


def _is_ours(source: Source) -> bool:
    """Say whether the reader of our own records, or of tables, finds the entities by itself."""
    if _is_table(source):
        own = Source(source.path, source.name, source.encoding, source.hints)
        own.limit = _LOOKED_AT
        rows = (row for row in islice(table.read_csv(own), _LOOKED_AT) if isinstance(row, Example))
        return any(row.entities or (row.labelled and not row.categories) for row in rows)
    entities = source.items_under("entities")
    ours = any(type(e) is dict and {"start", "end"} & e.keys() and "label" in e for e in entities)
    if any(
        type(link) is dict and type(link.get("head")) is not int for link in source.items_under("relations")
    ):
        ours = ours and not _links_by_id(source)
    return source.has_key(source.hints.column or "text") and (
        ours or (source.has_key("status") and source.has_key("meta"))
    )


def recognise(source: Source) -> bool:
    """Say whether the source holds records that list entities in some way of their own."""
    try:
        return (
            bool(source.samples or _is_table(source))
            and not _is_ours(source)
            and _mapping(source) is not None
        )
    except Refused as error:
        # A file that can come in with its lists as metadata does so, and is questioned for that.
        readable = _is_table(source) or (
            source.has_key(source.hints.column or "text") and not source.items_under("entities")
        )
        return error.code == "mapping_needed" and not readable


def _rows(source: Source, mapping: Mapping) -> Iterator[Row]:
    for number, record in _records(source, source.notes, mapping.records):
        if record is None:
            source.notes[_("Empty texts, passed over")] += 1
            continue
        read_one = partial(parse, mapping, source.notes)
        row = record.at(line=number) if isinstance(record, Refused) else attempt(number, read_one, record)
        row.in_array = source.in_array or bool(mapping.records)
        if isinstance(row, Example):
            name_fields(row, source.notes, record.get("meta") if type(record) is dict else None)
        yield row


def _united(rows: list[Example]) -> Example:
    places: dict[Span, int] = {}
    relations = []
    for row in rows:
        own = [places.setdefault(span, len(places)) for span in row.entities]
        relations += [Relation(own[link.head], own[link.tail], link.label) for link in row.relations]
    return replace(rows[0], entities=list(places), relations=list(dict.fromkeys(relations)))


def read(source: Source) -> Iterator[Row]:
    """Read records by the mapping that their fields suggest."""
    source.seen["mapping"] = ""
    if not (mapping := _mapping(source)):
        message = _(
            "No list of entities in %(name)s fits its text. Check the mapping, or choose another format."
        )
        raise Refused("no_mapping", message, name=source.name).at(field="mapping")
    source.seen["mapping"] = str(mapping)
    if mapping.groups[0].path:
        return _rows(source, mapping)
    return merged(_rows(source, mapping), lambda example: example.text, _united)  # a relation a row


FORMAT = Format("mapped", _("Records with a list of entities"), recognise, read)


def _has_entities(*keys: str) -> Callable[[Source], bool]:
    return lambda source: any(
        type(e) is dict and set(keys) <= e.keys() for e in source.items_under("entities")
    )


def _is_spert(source: Source) -> bool:
    entities = source.items_under("entities")
    return (not entities or _has_entities("start", "end", "type")(source)) and any(
        {"tokens", "entities"} <= record.keys() and "text" not in record for record in source.head_records
    )


# Formats that are only a known mapping. CMeEE's ends are included, or in V2 excluded, so its mentions decide.
_CMEEE = Mapping(
    "text", [Group("entities", [Mark("entity", "start_idx", label="type", stated_end="end_idx")])]
)
_SPERT = Mapping(
    "tokens",
    [Group("entities", [Mark("", "start", "end", "type", Counting("tokens"))])],
    [Links("relations", "head", "tail", "type", "entities")],
)
CMEEE = Format("cmeee", "CMeEE", _has_entities("start_idx", "entity", "type"), partial(_rows, mapping=_CMEEE))
SPERT = Format("spert", "SpERT", _is_spert, partial(_rows, mapping=_SPERT))
