"""CLUENER: {"text", "label": {label: {mention: [[first, last]]}}}, with both ends included."""

from collections.abc import Iterator
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, read_json
from extraction.formats.source import Source
from extraction.records import expect, parse_record
from extraction.spans import Example

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds CLUENER's JSON."""
    labels = [record.get("label") for record in source.head_records]
    return any(isinstance(by, dict) and any(isinstance(v, dict) for v in by.values()) for by in labels)


def _entities(text: str, labels: Any) -> Iterator[dict[str, Any]]:
    for label, mentions in expect(labels, dict, "label").items():
        for mention, places in expect(mentions, dict, label).items():
            for place in expect(places, list, mention):
                match place:
                    case [int(first), int(last)] if text[first : last + 1] == mention:
                        yield {"start": first, "end": last + 1, "label": label}
                    case [int(), int()]:
                        message = _("“%(mention)s” is not at %(place)s. CLUENER includes both ends.")
                        raise Refused("mention_mismatch", message, mention=mention, place=str(place))
                    case _:
                        message = _("The place of “%(mention)s” must be two whole numbers, but is %(place)s.")
                        raise Refused("wrong_type", message, mention=mention, place=ascii(place)[:80])


def _parse(row: Any) -> Example:
    if (labels := expect(row, dict, "record").pop("label", None)) is not None:
        found = _entities(expect(row.get("text"), str, "text"), labels)
        row["entities"] = sorted(found, key=lambda entity: (entity["start"], entity["end"]))
    return parse_record(row)


def read(source: Source) -> Iterator[Row]:
    """Read CLUENER's JSON."""
    return read_json(source, _parse)


FORMAT = Format("cluener", "CLUENER", recognise, read)
