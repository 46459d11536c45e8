"""Hugging Face token classification: {"tokens", "ner_tags"}, or the same under other names."""

from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import replace
from functools import partial

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Record, Row, json_lines, read_json, surveyed
from extraction.formats.losses import holding
from extraction.formats.preparing.relabelling import printable
from extraction.formats.source import Source
from extraction.formats.tagged.tag_spelling import BARE, PREFIX, spelling_of
from extraction.formats.tagged.token_lists import Lists, lists_in
from extraction.formats.tagged.tokens import tokens_and_tags
from extraction.spans import Example

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source holds lists of tokens and tags."""
    return lists_in(source.head_records) is not None


def read(source: Source) -> Iterator[Row]:
    """Read lists of tokens and tags."""
    names = [name.strip(" \"'[]") for name in source.hints.tags.replace("，", ",").split(",") if name.strip()]
    lists = lists_in(source.head_records) or Lists("tokens", {"ner_tags": PREFIX})
    if lists.numbered:
        source.seen["numbered_tags"] = True
        if not names:
            message = _(
                "The tags are numbers, and the file does not name them. Give the tag names, such as O, B-PER, I-PER."
            )
            raise Refused("tag_names_needed", message).at(field="tags")
        lists = replace(
            lists, tags=dict.fromkeys(lists.tags, spelling_of(names) or (BARE if "O" in names else PREFIX))
        )
    return read_json(source, partial(lists.parse, names, source.notes))


def record_of(example: Example, lost: Counter[str], *, categorised: bool) -> Record:
    """Write one example as tokens and tags."""
    tokens, tags = tokens_and_tags(example, "BIO", lost)
    key = None if example.id is None else str(example.id)  # a column has one type
    record = {"id": key, "text": example.text, "tokens": tokens, "ner_tags": tags}
    return record | ({"categories": [each.label for each in example.categories]} if categorised else {})


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write lists of tokens and tags."""
    with surveyed(holding(printable(examples, lost), lost, "id", "categories")) as (survey, again):
        yield from json_lines(record_of(each, lost, categorised=bool(survey.categories)) for each in again)


FORMAT = Format("huggingface", "Hugging Face", recognise, read, write, "json")
