"""Hugging Face's Parquet and Arrow files. Their rows are read as JSON records are, with class numbers named."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import IO, Any

import orjson

from extraction.chunks import chunks
from extraction.formats import zips
from extraction.formats.base import Format, Row, surveyed
from extraction.formats.losses import holding
from extraction.formats.preparing.relabelling import printable
from extraction.formats.source import Source
from extraction.formats.tagged.huggingface import record_of
from extraction.spans import Example
from extraction.tags import tag_names

_ROWS = 500  # unpacked at a time


def recognise(source: Source) -> bool:
    """Say whether the source is a Parquet or an Arrow file."""
    return source.start.startswith((b"PAR1\x15", b"ARROW1\0")) or source.suffix in (".parquet", ".arrow")


def _named(value: Any, feature: Any) -> Any:
    """Put names for the numbers of each ClassLabel, at any depth. A split without answers has -1."""
    if type(feature) is list:
        feature = {"feature": feature[0]}
    if type(feature) is not dict:
        return value
    if type(value) is int and feature.get("_type") == "ClassLabel":
        return feature["names"][value] if value >= 0 else None
    if type(value) is list:
        return [_named(item, feature.get("feature", feature)) for item in value]
    if type(value) is dict:  # a Sequence of objects is stored as an object of lists
        inner = feature["feature"] if feature.get("_type") == "Sequence" else feature
        return {name: _named(item, inner.get(name)) for name, item in value.items() if item is not None}
    return value


def _listed(value: Any) -> Any:
    """`datasets` stores a list of entities as an object of lists, one for each of their fields."""
    fields = list(value.values()) if type(value) is dict else []
    if len(fields) > 2 and all(type(each) is list and len(each) == len(fields[0]) for each in fields):
        return [dict(zip(value, item, strict=True)) for item in zip(*fields, strict=True)]
    return value


def _record(row: dict[str, Any], features: Any) -> dict[str, Any]:
    """A table has no way to leave a text out but a null, which is an empty text."""
    record = {
        name: value if name == "meta" else _listed(value) for name, value in _named(row, features).items()
    }
    return record | {"text": ""} if row.get("text", "") is None else record


def _batches(source: Source) -> tuple[Any, Iterable[Any]]:
    import pyarrow
    from pyarrow import parquet

    if source.start.startswith(b"PAR1"):
        file = parquet.ParquetFile(source.path)
        return file.schema_arrow, file.iter_batches(_ROWS, use_threads=False)
    mapped = pyarrow.memory_map(str(source.path))
    table = (pyarrow.ipc.open_file if source.start.startswith(b"ARROW1") else pyarrow.ipc.open_stream)(
        mapped
    ).read_all()
    return table.schema, table.to_batches(_ROWS)


def _as_text(value: Any) -> str | None:
    return None if isinstance(value, bytes) else str(value)


def _unpack(source: Source, out: IO[bytes]) -> None:
    schema, batches = _batches(source)
    features, count = {}, 0
    with suppress(KeyError, TypeError):
        features = orjson.loads(schema.metadata[b"huggingface"])["info"]["features"]
    for batch in batches:
        out.writelines(orjson.dumps(_record(row, features), _as_text) + b"\n" for row in batch.to_pylist())
        if out.tell() > zips.MAX_UNPACKED:
            raise zips.too_large(source, zips.MAX_UNPACKED)
        if source.limit and (count := count + len(batch)) > source.limit:
            return


def read(read_inner: Callable[[Source], Iterator[Row]], source: Source) -> Iterator[Row]:
    """Read a table's rows as records."""
    from pyarrow import ArrowException

    with tempfile.TemporaryDirectory() as folder:
        with (path := Path(folder, "rows")).open("wb") as file:
            try:
                _unpack(source, file)
            except (ArrowException, OSError, ValueError, LookupError, TypeError, OverflowError) as error:
                raise zips.damaged(source) from error
        inner = source.inner(path, f"{source.name}.jsonl", "utf-8")
        inner.seen = source.seen
        for row in read_inner(inner):
            source.progress, row.in_array = inner.progress, True
            yield row
        source.seen |= {"format": FORMAT.name, "encoding": ""}


def write(examples: Iterable[Example], lost: Counter[str]) -> Iterator[bytes]:
    """Write tokens and numbered tags, with the names where `datasets` looks for them."""
    import pyarrow
    from pyarrow import parquet

    held = holding(printable(examples, lost), lost, "id", "categories")
    with surveyed(held) as (survey, again), tempfile.TemporaryFile() as file:
        tags = {tag: number for number, tag in enumerate(tag_names(sorted(survey.entities), "BIO"))}
        string, strings = pyarrow.string(), pyarrow.list_(pyarrow.string())
        columns = {
            "id": string,
            "text": string,
            "tokens": strings,
            "ner_tags": pyarrow.list_(pyarrow.int64()),
        }
        columns |= {"categories": strings} if survey.categories else {}
        # Sequence, which both old and new versions of `datasets` know.
        features = {
            "ner_tags": {"feature": {"names": list(tags), "_type": "ClassLabel"}, "_type": "Sequence"}
        }
        schema = pyarrow.schema(columns, {"huggingface": orjson.dumps({"info": {"features": features}})})
        with parquet.ParquetWriter(file, schema) as writer:
            for chunk in chunks(again, 1_000_000, lambda example: 100 + len(example.text)):
                rows = [record_of(example, lost, categorised=True) for example in chunk]
                numbered = [row | {"ner_tags": [tags[tag] for tag in row["ner_tags"]]} for row in rows]
                writer.write_table(pyarrow.Table.from_pylist(numbered, schema))
        file.seek(0)
        yield from iter(partial(file.read, 2**16), b"")


FORMAT = Format("parquet", "Hugging Face (Parquet)", recognise, write=write, extension="parquet")
