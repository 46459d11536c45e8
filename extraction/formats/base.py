"""What every format is made of."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from functools import cached_property
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

import chardet
import orjson

from extraction.errors import Refused, gettext_noop
from extraction.spans import Example

_ = gettext_noop
Row = Example | Refused  # a reader yields a bad line and goes on, so that all are listed at once
# A writer counts what its format cannot hold in the second argument.
Writer = Callable[[Iterable[Example], Counter[str]], Iterator[bytes]]

_SAMPLE_BYTES = 200_000
_SAMPLE_LINES = 200


class Source:
    """A file to read, as often as needed and never whole."""

    def __init__(self, path: Path, name: str = "", encoding: str = "") -> None:
        self.path, self.name = path, name or path.name
        self.progress = 0.0  # how far the latest reading has come
        if encoding:
            self.encoding = encoding

    @cached_property
    def encoding(self) -> str:
        with self.path.open("rb") as file:
            found = chardet.detect(file.read(_SAMPLE_BYTES) or b" ")["encoding"]
        if found is None:
            message = _("%(name)s is not a text file. Save it as UTF-8 text and try again.")
            raise Refused("not_text", message, name=self.name)
        return "utf-8" if found == "ascii" else found  # the rest of the file may go beyond ASCII

    def lines(self) -> Iterator[tuple[int, str]]:
        """Each line with its number, without its line break."""
        size = self.path.stat().st_size
        try:
            with self.path.open("rb") as raw, TextIOWrapper(raw, self.encoding) as file:
                for number, line in enumerate(file, 1):
                    if number % 500 == 0:
                        self.progress = raw.tell() / size
                    yield number, line.removesuffix("\n").removeprefix("\ufeff")
        except (UnicodeError, LookupError) as error:
            message = _("%(name)s cannot be read as %(encoding)s. Save it as UTF-8, or name its encoding.")
            raise Refused("bad_encoding", message, name=self.name, encoding=self.encoding) from error

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, for telling formats apart."""
        return list(islice((line for _number, line in self.lines() if line.strip()), _SAMPLE_LINES))

    @cached_property
    def head_records(self) -> list[dict[str, Any]]:
        """Those of the first lines that are JSON objects."""
        records = []
        for line in self.head:
            try:
                records.append(orjson.loads(line))
            except orjson.JSONDecodeError:
                continue
        return [record for record in records if isinstance(record, dict)]


@dataclass(frozen=True)
class Format:
    name: str
    title: str
    recognise: Callable[[Source], bool]
    read: Callable[[Source], Iterator[Row]]
    write: Writer | None = None
    extension: str = "txt"


def attempt(line: int, parse: Callable[[Any], Example], raw: Any) -> Row:
    try:
        example = parse(raw)
    except Refused as error:
        return error.at(line=line)
    example.line = line
    return example


def read_json_lines(source: Source, parse: Callable[[Any], Example]) -> Iterator[Row]:
    def parse_line(line: str) -> Example:
        try:
            return parse(orjson.loads(line))
        except orjson.JSONDecodeError as error:
            message = _("This is not valid JSON at column %(column)s (%(cause)s). Write one record a line.")
            raise Refused("bad_json", message, column=error.colno, cause=error.msg) from error

    return (attempt(number, parse_line, line) for number, line in source.lines() if line.strip())
