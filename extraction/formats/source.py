"""A file to read, as often as needed and never whole: as lines, or as JSON records."""

import os
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial
from io import TextIOWrapper
from itertools import islice
from pathlib import Path
from typing import Any

import orjson

from extraction import exact_json
from extraction.errors import Refused, gettext_noop

_ = gettext_noop
MAX_LINE = 32 * 2**20  # characters
_SAMPLE = 200_000
_SAMPLE_LINES = 200
_FURTHEST_SAMPLE = 20_000  # records looked at for one that has annotations
_ARRAY = re.compile(r"\s*\[\s*[\[{\]]")
_MOST_DIGITS = sys.int_info.default_max_str_digits
_DIGITS_AS_ZERO = bytes.maketrans(b"123456789", b"0" * 9)


class _ParserInput:
    """A text file in UTF-8, for ijson, which crashes the process on an integer that is too long for Python."""

    def __init__(self, file: TextIOWrapper) -> None:
        self._file, self._tail = file, b""

    def read(self, size: int) -> bytes:
        """Give the next piece, or refuse one in which a run of digits grows too long."""
        piece = self._file.read(size).encode()
        recent = self._tail + piece.translate(_DIGITS_AS_ZERO)
        if b"0" * (_MOST_DIGITS + 1) in recent:
            raise OverflowError(f"over {_MOST_DIGITS} digits in a row")
        self._tail = recent[-_MOST_DIGITS:]
        return piece


@dataclass(frozen=True)
class Hints:
    """What a file cannot say about itself."""

    column: str = ""  # a table's text column, by name or by number from 1; or Label Studio's text key
    id_column: str = ""  # by name or by number, or "none"; by default the one named id
    category_column: str = ""  # the column or field that holds a document's categories
    header_row: int = 0  # from 1; by default it is found
    headerless: bool = False
    whole: bool = False  # a text file is one document, not one a line
    code_points: bool = False  # doccano's offsets were written by a script, not by its editor
    ends_included: bool = False  # an entity's end is its last character, not the one after
    mapping: str = ""  # for records with a list of entities: what differs from the one worked out
    tag_columns: str = ""  # with a token a line: the columns to read, by number from 1, with commas between
    tags: str = ""  # the names of numbered tags, in order, with commas between


class Source:
    def __init__(self, path: Path, name: str = "", encoding: str = "", hints: Hints | None = None) -> None:
        self.path, self.name = path, name or path.name
        self.named_encoding, self.hints = encoding, hints or Hints()
        self.progress = 0.0  # how far the latest reading has come
        self.limit: int | None = None  # of records, for a preview
        self.notes: Counter[str] = Counter()  # what reading left out or had to decide; see losses.py
        self.groups: dict[str, str] = {}  # for a category, the column or control that it came from
        self.seen: dict[str, Any] = {}  # what reading recognised: the encoding, a table's columns
        self.marks_entities: Callable[[], bool] = lambda: False  # whether any row of the whole file does

    def inner(self, path: Path, name: str, encoding: str = "") -> "Source":
        """Open a file that this one holds. It is read with the same options, and adds to the same notes."""
        inner = Source(path, name, encoding or self.named_encoding, self.hints)
        inner.notes, inner.groups, inner.limit = self.notes, self.groups, self.limit
        inner.marks_entities = self.marks_entities
        return inner

    @property
    def suffix(self) -> str:
        return Path(self.name).suffix.lower()

    @cached_property
    def start(self) -> bytes:
        if self.path.is_dir():
            return b""
        with self.path.open("rb") as file:
            return file.read(_SAMPLE)

    @cached_property
    def encoding(self) -> str:
        import chardet

        found = self.named_encoding or chardet.detect(self.start or b" ")["encoding"]
        if found is None:
            message = _("%(name)s is not a text file. Save it as UTF-8 text and try again.")
            raise Refused("not_text", message, name=self.name)
        self.seen["encoding"] = found = "utf-8" if found == "ascii" else found  # the rest may go beyond ASCII
        return found

    @contextmanager
    def open(self, newline: str | None = "") -> Iterator[TextIOWrapper]:
        """Open the file as text, past any byte order mark."""
        try:
            with self.path.open("rb") as raw, TextIOWrapper(raw, self.encoding, newline=newline) as file:
                if file.read(1) != "\ufeff":
                    file.seek(0)
                yield file
        except (UnicodeError, LookupError) as error:
            if isinstance(error, KeyError | IndexError):
                raise
            message = _("%(name)s cannot be read as %(encoding)s. Save it as UTF-8, or name its encoding.")
            raise Refused("bad_encoding", message, name=self.name, encoding=self.encoding) from error

    def _mark(self, file: TextIOWrapper) -> None:
        self.progress = os.lseek(file.fileno(), 0, os.SEEK_CUR) / (self.path.stat().st_size or 1)

    def raw_lines(self, newline: str | None = "") -> Iterator[str]:
        """Yield the file's lines as they stand."""
        with self.open(newline) as file:
            for number, line in enumerate(iter(partial(file.readline, MAX_LINE), ""), 1):
                if number % 500 == 0:
                    self._mark(file)
                if len(line) == MAX_LINE:
                    message = _("A line may have %(limit)s characters. Write one document a line.")
                    raise Refused("line_too_long", message, limit=MAX_LINE).at(line=number)
                yield line

    def lines(self) -> Iterator[tuple[int, str]]:
        """Yield each line with its number, without its line break. Joined files have a mark in the middle too."""
        for number, line in enumerate(self.raw_lines(None), 1):
            yield number, line.removesuffix("\n").removeprefix("\ufeff")

    @cached_property
    def opening(self) -> str:
        with self.open(None) as file:
            return file.read(_SAMPLE)

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, for telling formats apart."""
        return list(islice((line for line in self.opening.split("\n") if line.strip()), _SAMPLE_LINES))

    @cached_property
    def in_array(self) -> bool:
        """Whether records are found by parsing, as in an array or indented JSON, and not one a line."""
        if _ARRAY.match(self.opening):
            return True
        return (
            bool(self.head)
            and bool(re.fullmatch(r'\s*\{\s*(".*[,\[{]\s*)?', self.head[0]))
            and not any(line.startswith("{") for line in self.head[1:2])
        )

    def _parsed(self) -> Iterator[tuple[int, Any]]:
        import ijson

        number, prefix = 0, "item" if _ARRAY.match(self.opening) else ""
        with self.open() as file:
            utf8 = _ParserInput(file)
            try:
                # With `use_float`, ijson refuses long integers. Without, its Decimals must become floats.
                for number, record in enumerate(ijson.items(utf8, prefix, multiple_values=True), 1):
                    if number % 500 == 0:
                        self._mark(file)
                    yield number, exact_json.loads(exact_json.dumps(record).decode())
            except (ijson.JSONError, orjson.JSONDecodeError, RecursionError, OverflowError) as error:
                message = _("This is not valid JSON (%(cause)s), so the rest of the file cannot be read.")
                yield number + 1, Refused("bad_json", message, cause=str(error).partition("\n")[0][:100])

    def _one_a_line(self) -> Iterator[tuple[int, Any]]:
        for number, line in self.lines():
            try:
                yield number, exact_json.loads(line)
            except orjson.JSONDecodeError as error:
                if line.strip():
                    message = _(
                        "This is not valid JSON at column %(column)s (%(cause)s). Write one record a line."
                    )
                    yield number, Refused("bad_json", message, column=error.colno, cause=error.msg)

    def records(self) -> Iterator[tuple[int, Any]]:
        """Yield each JSON value with its number; a Refused stands for one that is broken."""
        found = self._parsed() if self.in_array else self._one_a_line()
        yield from islice(found, self.limit)
        if self.limit and next(found, None):
            self.seen["cut_short"] = True

    @cached_property
    def samples(self) -> list[Any]:
        """The first records. Empty lists prove nothing, so also the first that has a full one."""
        found: list[Any] = []
        if any(line.lstrip().startswith(("{", "[")) for line in self.head[:5]):
            with suppress(Refused):
                for number, (_line, record) in enumerate(islice(self.records(), _FURTHEST_SAMPLE)):
                    full = type(record) is not dict or any(
                        value and type(value) in (list, dict)
                        for key, value in record.items()
                        if key != "meta"
                    )
                    if full or number < 20:
                        found.append(record)
                    if len(found) > 20:
                        break
        return found

    @property
    def head_records(self) -> list[dict[str, Any]]:
        return [record for record in self.samples if type(record) is dict]

    def has_key(self, *keys: str) -> bool:
        """Say whether the file's first records have such a key."""
        return any(key in record for record in self.head_records for key in keys)

    def items_under(self, *keys: str) -> list[Any]:
        """List the items of the sample's lists with these names."""
        lists = [record.get(key) for record in self.head_records for key in keys]
        return [item for found in lists if type(found) is list for item in found]
