"""Our own format: one record a line."""

from collections import Counter
from collections.abc import Iterable, Iterator

import orjson

from extraction.formats.base import Format, Row, Source, read_json_lines
from extraction.records import dump_record, parse_record
from extraction.spans import Example


def recognise(source: Source) -> bool:
    # A broken JSON file must be reported as such, not taken for plain text.
    named = source.name.lower().endswith((".json", ".jsonl", ".ndjson"))
    return named or any(line.lstrip().startswith(('{"', "{'", "[{")) for line in source.head[:1])


def read(source: Source) -> Iterator[Row]:
    return read_json_lines(source, parse_record)


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    return (orjson.dumps(dump_record(example), option=orjson.OPT_APPEND_NEWLINE) for example in examples)


FORMAT = Format("jsonl", "JSONL", recognise, read, write, "jsonl")
