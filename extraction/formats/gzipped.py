"""A gzip file: unpacked to a temporary file, and read as what it holds."""

import gzip
import tempfile
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from extraction.errors import Refused, gettext_noop
from extraction.formats import zips
from extraction.formats.base import Row
from extraction.formats.source import Source

_ = gettext_noop


def recognise(source: Source) -> bool:
    """Say whether the source is a gzip file."""
    return source.start.startswith(b"\x1f\x8b")


def _unpack(source: Source, path: Path) -> None:
    try:
        with gzip.open(source.path) as packed, path.open("wb") as file:
            while piece := packed.read(2**20):
                file.write(piece)
                if file.tell() > zips.MAX_UNPACKED:
                    raise zips.too_large(source, zips.MAX_UNPACKED)
    except (gzip.BadGzipFile, zlib.error, EOFError) as error:
        raise zips.damaged(source) from error


def read(read_inner: Callable[[Source], Iterator[Row]], source: Source) -> Iterator[Row]:
    """Read the file inside."""
    with tempfile.TemporaryDirectory() as folder:
        _unpack(source, path := Path(folder) / "unpacked")
        inner = source.inner(path, source.name.removesuffix(".gz"))
        inner.seen = source.seen
        if recognise(inner) or zips.is_zip(inner):
            raise Refused("nested_archive", _("An archive inside an archive is not read. Unpack it first."))
        for row in read_inner(inner):
            source.progress = inner.progress
            yield row
