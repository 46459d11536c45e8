"""File formats, each a module with one `FORMAT`."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar, cast

from extraction.errors import Refused, gettext_noop
from extraction.formats import cluener, conll, jsonl, text
from extraction.formats.base import Format, Row, Source, Writer
from extraction.spans import Example

__all__ = ["FORMATS", "WRITERS", "Format", "Row", "Source", "good_rows", "load", "reader_for", "writer_for"]

_ = gettext_noop
T = TypeVar("T")
MAX_LISTED = 1000  # bad lines listed in one error

# In the order in which they are tried: the particular before the general.
FORMATS = {module.FORMAT.name: module.FORMAT for module in (cluener, jsonl, conll, text)}
WRITERS = {name: found for name, found in FORMATS.items() if found.write}


def _named(name: str, known: dict[str, Format]) -> Format:
    if name not in known:
        message = _("There is no format “%(name)s”. Choose from: %(known)s.")
        raise Refused("unknown_format", message, name=name, known=", ".join(known)).at(field="format")
    return known[name]


def reader_for(source: Source, name: str = "") -> Format:
    return _named(name, FORMATS) if name else next(f for f in FORMATS.values() if f.recognise(source))


def writer_for(name: str) -> Writer:
    return cast(Writer, _named(name, WRITERS).write)


def good_rows(rows: Iterable[T | Refused], name: str) -> Iterator[T]:
    """The good rows; at the end, one error that lists the bad lines, if there were any."""
    listed: list[Refused] = []
    good = bad = 0
    for row in rows:
        if not isinstance(row, Refused):
            good += 1
            yield row
        elif (bad := bad + 1) <= MAX_LISTED:
            listed.append(row)
    if bad:
        message = _("Nothing was taken from %(name)s. Bad lines: %(count)s. Fix them and try again.")
        raise Refused("bad_lines", message, name=name, count=bad).because(listed)
    if not good:
        raise Refused("empty_file", _("%(name)s holds no text."), name=name)


def load(path: Path, format_name: str = "") -> list[Example]:
    source = Source(path)
    return list(good_rows(reader_for(source, format_name).read(source), source.name))
