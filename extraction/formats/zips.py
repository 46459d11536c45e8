"""ZIP files: opened within limits, and written as a stream."""

import zipfile
import zlib
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from types import SimpleNamespace
from typing import IO, cast

from extraction.chunks import chunks
from extraction.errors import Refused, gettext_noop
from extraction.formats.source import Source

_ = gettext_noop
MAX_UNPACKED = 4 * 2**30
MAX_MEMBERS = 200_000


def is_zip(source: Source) -> bool:
    """Say whether the source is a ZIP file."""
    return source.start.startswith((b"PK\x03\x04", b"PK\x05\x06"))


@contextmanager
def open_zip(source: Source, limit: int | None = None) -> Iterator[zipfile.ZipFile]:
    """Open a ZIP file within the limits. The stated sizes can be trusted, since zipfile never reads past them."""
    limit = limit or MAX_UNPACKED
    try:
        with zipfile.ZipFile(source.path) as archive:
            members, size = archive.infolist(), source.path.stat().st_size
            if any(not 0 <= member.header_offset < size for member in members):
                raise damaged(source)
            if len(members) > MAX_MEMBERS or sum(member.file_size for member in members) > limit:
                message = _("%(name)s unpacks to more than %(size)s MB or %(count)s files. Split it.")
                raise Refused(
                    "archive_too_large", message, name=source.name, size=limit // 2**20, count=MAX_MEMBERS
                )
            if any(member.flag_bits & 1 for member in members):
                raise Refused(
                    "encrypted", _("%(name)s has a password. Save it without one."), name=source.name
                )
            yield archive
    except (zipfile.BadZipFile, zlib.error, EOFError, NotImplementedError) as error:
        raise damaged(source) from error


def damaged(source: Source) -> Refused:
    """Make the refusal for a damaged ZIP file."""
    return Refused("damaged_file", _("%(name)s is damaged or incomplete. Save it again."), name=source.name)


def too_large(source: Source, limit: int) -> Refused:
    """Make the refusal for a file that unpacks to more than so many bytes."""
    message = _("%(name)s unpacks to more than %(size)s MB. Split it.")
    return Refused("archive_too_large", message, name=source.name, size=limit // 2**20)


def has_member(source: Source, name: str) -> bool:
    """Say whether a ZIP file holds a member."""
    if not is_zip(source):
        return False
    with open_zip(source) as archive:
        return name in archive.NameToInfo


def zipped(files: Iterable[tuple[str, Iterable[bytes]]]) -> Iterator[bytes]:
    """Pack files as a ZIP. The same bytes for the same files: it holds no dates."""
    written: list[bytes] = []

    def write(data: bytes) -> int:
        written.append(bytes(data))
        return len(data)

    with zipfile.ZipFile(cast(IO[bytes], SimpleNamespace(write=write, flush=lambda: None)), "w") as archive:
        for name, pieces in files:
            member = zipfile.ZipInfo(name)
            member.compress_type, member.external_attr = zipfile.ZIP_DEFLATED, 0o644 << 16
            with archive.open(member, "w", force_zip64=not isinstance(pieces, list)) as file:
                for chunk in chunks(pieces, 2**16, len):
                    file.write(b"".join(chunk))
                    yield b"".join(written)
                    written.clear()
    yield b"".join(written)
