"""File formats, each a small module with a `Format`."""

from collections.abc import Callable, Collection, Iterable, Iterator
from dataclasses import replace
from functools import cache, partial
from pathlib import Path
from typing import cast

from extraction.errors import Refused, gettext_noop
from extraction.formats import archive, entity_table, gzipped, jsonl, text
from extraction.formats.base import Format, Row, Writer
from extraction.formats.categories import from_column
from extraction.formats.entity_lists import cluener, duee, mapped, spo, uie
from extraction.formats.office import documents
from extraction.formats.peers import doccano, label_studio, prodigy, spacy, spacy_binary
from extraction.formats.source import Hints, Source
from extraction.formats.standoff import brat, offsets, webanno, xmi
from extraction.formats.tables import graph, parquet, table
from extraction.formats.tagged import conll, huggingface, inline, token_lists
from extraction.formats.unread import watched
from extraction.formats.zips import damaged, is_zip
from extraction.spans import Example

__all__ = [
    "FORMATS",
    "WRITERS",
    "BadLines",
    "Format",
    "Hints",
    "Row",
    "Source",
    "good_rows",
    "load",
    "read",
    "reader_for",
    "writer_for",
]

_ = gettext_noop
_OTHER_ARCHIVES = (b"Rar!\x1a", b"7z\xbc\xaf", b"\xfd7zXZ", b"BZh91AY", b"\x28\xb5\x2f\xfd")
MAX_LISTED = 1000  # bad lines listed in one error


def _named(name: str, known: dict[str, Format]) -> Format:
    if name not in known:
        message = _("There is no format “%(name)s”. Choose from: %(known)s.")
        raise Refused("unknown_format", message, name=name, known=", ".join(known)).at(field="format")
    return known[name]


def _refuse_impostors(source: Source) -> None:
    if source.start.startswith(b"\xd0\xcf\x11\xe0"):
        message = _("%(name)s is an old Office file, or has a password. Save it as XLSX or DOCX without one.")
        raise Refused("not_text", message, name=source.name)
    if source.start.startswith(_OTHER_ARCHIVES) or source.start[257:263] in (b"ustar\x00", b"ustar "):
        message = _(
            "%(name)s is an archive of a kind that is not read. Unpack it, and make a ZIP of its files."
        )
        raise Refused("unread_format", message, name=source.name)
    if source.suffix in (".csv", ".tsv", ".txt") and is_zip(source):
        message = _(
            "%(name)s is not a text file, but a workbook or an archive. Give it back its own extension."
        )
        raise Refused("not_text", message, name=source.name)


def reader_for(source: Source, name: str = "") -> Format:
    """Choose a file's reader. A name given for an archive is meant for its members."""
    if gzipped.recognise(source):
        return Format("gzip", "gzip", read=partial(gzipped.read, partial(_rows, name=name)))
    if parquet.recognise(source):
        inside = partial(_rows, name="" if name == parquet.FORMAT.name else name)
        return replace(parquet.FORMAT, read=partial(parquet.read, inside))
    _refuse_impostors(source)
    found = next((f for f in _BY_BYTES if f.recognise and f.recognise(source)), None)
    if source.hints.mapping and not name and (found or not offsets.recognise(source)):
        name = mapped.FORMAT.name
    if name and name != _ZIP.name:
        named = _named(name, FORMATS)
        return (
            Format(_ZIP.name, _ZIP.title, read=partial(archive.read, lambda member: named))
            if found is _ZIP
            else named
        )
    found = found or next(f for f in _BY_TEXT if f.recognise and f.recognise(source))
    if found not in (*_BY_BYTES, webanno.FORMAT) and source.opening.startswith("#FORMAT=WebAnno"):
        message = _("%(name)s is an old WebAnno TSV. Export it as WebAnno TSV 3.")
        raise Refused("unread_format", message, name=source.name)
    if found is text.FORMAT and (source.suffix == ".xml" or source.opening.startswith("<?xml")):
        message = _(
            "%(name)s is XML of a kind that is not read. Export it as XMI, CoNLL or JSONL, "
            "or name the format “text” to take its lines as they stand."
        )
        raise Refused("unread_format", message, name=source.name)
    return found


_ZIP = Format("zip", "ZIP", archive.recognise, partial(archive.read, reader_for))
# In the order in which they are tried: the particular before the general.
_BY_BYTES = [table.XLSX, documents.DOCX, documents.PDF, _ZIP, parquet.FORMAT, spacy_binary.FORMAT]
_BY_TEXT = [
    *(module.FORMAT for module in (webanno, xmi, spacy, spo, duee, uie, label_studio, prodigy, huggingface)),
    mapped.SPERT,
    mapped.CMEEE,
    *(
        module.FORMAT
        for module in (doccano, cluener, mapped, jsonl, offsets, token_lists, inline, brat, conll)
    ),
    entity_table.FORMAT,
    table.CSV,
    text.FORMAT,
]
FORMATS = {found.name: found for found in sorted([*_BY_BYTES, *_BY_TEXT], key=lambda found: found.name)}
WRITERS = {
    found.name: found
    for found in (
        jsonl.FORMAT,
        conll.FORMAT,
        conll.BIOES,
        doccano.FORMAT,
        doccano.CODE_POINTS,
        label_studio.FORMAT,
        label_studio.TASKS,
        brat.FORMAT,
        brat.EVENTS_FORMAT,
        spacy.FORMAT,
        spacy_binary.FORMAT,
        huggingface.FORMAT,
        parquet.FORMAT,
        spo.FORMAT,
        duee.FORMAT,
        entity_table.FORMAT,
        graph.FORMAT,
    )
}


def writer_for(name: str, codes: Collection[str] | None = None) -> Writer:
    """Find a format's writer, or refuse. `codes` are the attributes that hold a code; by default their names tell."""
    found = _named(name, WRITERS)
    write = cast(Callable[..., Iterator[bytes]], found.write)
    return partial(write, is_code=codes.__contains__) if found.takes_codes and codes is not None else write


def _rows(source: Source, name: str) -> Iterator[Row]:
    found = reader_for(source, name)
    if found.name in FORMATS:
        source.seen["format"] = found.name
    if not found.read:
        raise damaged(source)  # it was named Parquet, and is not
    return found.read(source)


def _marks_entities(source: Source, name: str) -> bool:
    again = Source(source.path, source.name, source.named_encoding, source.hints)
    again.limit = source.limit
    return any(isinstance(row, Example) and row.entities for row in _rows(again, name))


def read(source: Source, name: str = "") -> Iterator[Row]:
    """Yield every row of the file. Afterwards `source.seen` and `source.notes` say how it was read."""
    source.marks_entities = cache(partial(_marks_entities, source, name))
    return watched(from_column(_rows(source, name), source, source.hints.category_column), source.notes)


class BadLines:
    """Takes the bad rows out of a stream, and keeps the first of them."""

    def __init__(self) -> None:
        self.listed: list[Refused] = []
        self.count = self.good = 0

    def sift[T](self, rows: Iterable[T | Refused]) -> Iterator[T]:
        """Pass the good rows on, and keep the bad ones."""
        for row in rows:
            if isinstance(row, Refused):
                self.count += 1
                if self.count <= MAX_LISTED:
                    self.listed.append(row)
            else:
                self.good += 1
                yield row

    def check(self, name: str, *, allowed: bool = False) -> None:
        """Refuse the file for its bad lines, unless they are allowed."""
        if self.count and not (allowed and self.good):
            message = _("Nothing was taken from %(name)s. Bad lines: %(count)s. Fix them and try again.")
            raise Refused("bad_lines", message, name=name, count=self.count).because(self.listed)
        if not self.good:
            raise Refused("empty_file", _("%(name)s holds no text."), name=name)


def good_rows[T](rows: Iterable[T | Refused], name: str) -> Iterator[T]:
    """Yield the good rows; at the end, one error that lists the bad lines, if there were any."""
    bad = BadLines()
    yield from bad.sift(rows)
    bad.check(name)


def load(path: Path, format_name: str = "") -> list[Example]:
    """Read a whole file, refusing it if it has a bad line."""
    source = Source(path)
    return list(good_rows(read(source, format_name), source.name))
