"""SpERT: tokens, with entities that count tokens and relations that count entities."""

from collections.abc import Iterator
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, objects, offsets, read_json
from extraction.formats.source import Source
from extraction.formats.tagged.tokens import join_tokens, locate_tokens
from extraction.records import expect, parse_record
from extraction.spans import Example

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds SpERT's JSON."""
    return any(
        {"tokens", "entities"} <= record.keys() and "text" not in record for record in source.head_records
    )


def _parse(row: Any) -> Example:
    listed = expect(expect(row, dict, "record").pop("tokens", None), list, "tokens")
    tokens = [expect(token, str, "tokens[]") for token in listed]
    text = join_tokens(tokens)
    places, entities = locate_tokens(text, tokens), []
    for entity in objects(row.get("entities"), "entities"):
        start, end = offsets(entity)
        if not 0 <= start < end <= len(tokens):
            message = _("The entity %(start)s–%(end)s is not within the %(count)s tokens.")
            raise Refused("span_outside_text", message, start=start, end=end, count=len(tokens))
        entities.append({"start": places[start][0], "end": places[end - 1][1], "label": entity.get("type")})
    relations = [link | {"label": link.get("type")} for link in objects(row.get("relations"), "relations")]
    return parse_record(row | {"text": text, "entities": entities, "relations": relations})


def read(source: Source) -> Iterator[Row]:
    """Read SpERT's JSON."""
    return read_json(source, _parse)


FORMAT = Format("spert", "SpERT", recognise, read)
