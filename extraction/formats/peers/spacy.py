"""spaCy's training tuples as JSON: [text, {"entities": [[start, end, label]]}]."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, exclude_ends, json_lines, read_json, surveyed
from extraction.formats.categories import names_in, scores
from extraction.formats.losses import OVERLAPS, holding
from extraction.formats.peers.doccano import span_of
from extraction.formats.source import Source
from extraction.records import expect, parse_record
from extraction.spans import Example, Span, flatten

_ = gettext_noop


def _is_pair(row: Any) -> bool:
    return type(row) is list and [type(part) for part in row] == [str, dict]


def recognise(source: Source) -> bool:
    """Say whether the source holds spaCy's JSON."""
    return any(map(_is_pair, source.samples))


def _parse(source: Source, row: Any) -> Example:
    if not _is_pair(row):
        raise Refused("wrong_type", _('A spaCy record is [text, {"entities": […]}].'))
    text, about = row
    if "entities" in about:
        about["entities"] = [span_of(item) for item in expect(about["entities"], list, "entities")]
        exclude_ends(about["entities"], source)
    if type(about.get("cats")) is dict:
        about["categories"] = names_in(about.pop("cats"))
    return parse_record(about | {"text": text})


def read(source: Source) -> Iterator[Row]:
    """Read spaCy's JSON."""
    return read_json(source, partial(_parse, source))


def _trimmed(text: str, span: Span) -> Span:
    """spaCy cannot train on an entity that starts or ends with a blank."""
    wording = text[span.start : span.end]
    return Span(span.end - len(wording.lstrip()), span.start + len(wording.rstrip()), span.label)


def flat_entities(example: Example, lost: Counter[str]) -> list[Span]:
    """Keep what spaCy's entities can hold."""
    whole = flatten(example.entities)
    lost[OVERLAPS] += len(example.entities) - len(whole)
    spans = [span for span in (_trimmed(example.text, each) for each in whole) if span.start < span.end]
    lost[_("Entities whose blanks at an edge are left out")] += len(set(whole) - set(spans))
    return spans


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write spaCy's JSON."""
    with surveyed(holding(examples, lost, "categories")) as (survey, again):
        for example in again:
            about = {"entities": [(s.start, s.end, s.label) for s in flat_entities(example, lost)]}
            cats = {"cats": scores(example, survey.categories)} if survey.categories else {}
            yield from json_lines([[example.text, about | cats]])


FORMAT = Format("spacy", "spaCy", recognise, read, write, "jsonl")
