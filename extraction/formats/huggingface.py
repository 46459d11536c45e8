"""Hugging Face token classification: {"tokens", "ner_tags"}."""

from collections import Counter
from collections.abc import Iterable, Iterator
from functools import partial
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, json_lines, read_json
from extraction.formats.losses import holding
from extraction.formats.source import Source
from extraction.formats.tokens import TAG, join_tokens, locate_tokens, tagged_spans, tokens_and_tags
from extraction.records import expect, parse_record
from extraction.spans import Example

_ = gettext_noop
_KEYS = ("ner_tags", "tags", "labels", "ner", "label")


def _tag_key(record: Record) -> str | None:
    if type(record.get("tokens")) is not list:
        return None
    lists = [key for key in _KEYS if type(record.get(key)) is list]
    return next((key for key in lists if all(type(tag) in (int, str) for tag in record[key])), None)


def recognise(source: Source) -> bool:
    """Say whether the source holds lists of tokens and tags."""
    return any((key := _tag_key(record)) and record[key] for record in source.head_records)


def _tag(tag: Any, names: list[str]) -> str:
    name = names[tag] if type(tag) is int and 0 <= tag < len(names) else tag
    if type(name) is not str or not TAG.fullmatch(name):
        raise Refused(
            "bad_tag",
            _("“%(tag)s” is not a tag such as O or B-PER, nor the number of one."),
            tag=str(tag)[:80],
        )
    return name


def _parse(source: Source, names: list[str], row: Any) -> Example:
    key = _tag_key(expect(row, dict, "record")) or "ner_tags"
    tokens = [expect(token, str, "tokens[]") for token in expect(row.pop("tokens", None), list, "tokens")]
    tags = [_tag(tag, names) for tag in expect(row.pop(key, None), list, key)]
    if len(tags) != len(tokens):
        message = _("There are %(tokens)s tokens but %(tags)s tags.")
        raise Refused("tag_count", message, tokens=len(tokens), tags=len(tags))
    example = parse_record({"text": join_tokens(tokens)} | row | {"entities": []})
    example.entities = tagged_spans(example.text, locate_tokens(example.text, tokens), tags, source.notes)
    return example


def read(source: Source) -> Iterator[Row]:
    """Read lists of tokens and tags."""
    names = [name.strip(" \"'[]") for name in source.hints.tags.replace("，", ",").split(",") if name.strip()]
    if any(
        type(tag) is int for record in source.head_records for tag in record.get(_tag_key(record) or "", ())
    ):
        source.seen["numbered_tags"] = True
        if not names:
            message = _(
                "The tags are numbers, and the file does not name them. Give the tag names, such as O, B-PER, I-PER."
            )
            raise Refused("tag_names_needed", message).at(field="tags")
    return read_json(source, partial(_parse, source, names))


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write lists of tokens and tags."""
    for example in holding(examples, lost, "id"):
        tokens, tags = tokens_and_tags(example, "BIO", lost)
        key = None if example.id is None else str(example.id)  # a column has one type
        yield from json_lines([{"id": key, "text": example.text, "tokens": tokens, "ner_tags": tags}])


FORMAT = Format("huggingface", "Hugging Face", recognise, read, write, "json")
