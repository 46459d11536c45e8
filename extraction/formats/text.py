"""Plain text: one document a line, or the file as one."""

from collections.abc import Iterator

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row, attempt
from extraction.formats.source import Source
from extraction.records import MAX_TEXT, check_text
from extraction.spans import Example

_ = gettext_noop


def _parse(line: str) -> Example:
    return Example(check_text(line), labelled=False)


def within_limit(text: str) -> str:
    """Refuse a text that is too long.

    For a text that was read only as far as the limit, so that its true length is unknown.
    """
    if len(text) > MAX_TEXT:
        message = _("The file has more than %(limit)s characters, the limit for one document. Split it.")
        raise Refused("text_too_long", message, limit=MAX_TEXT)
    return text


def whole_text(source: Source) -> str:
    """Read a file as one text."""
    with source.open() as file:
        return within_limit(file.read(MAX_TEXT + 1))


def as_one_document(source: Source, text: str) -> Example:
    """Make one example of a file's text."""
    return Example(check_text(text), meta={"file": source.name}, labelled=False)


def read(source: Source) -> Iterator[Row]:
    """Read a text file: one document a line, or one in all."""
    source.seen["plain"] = True
    if source.hints.whole:
        return iter([as_one_document(source, whole_text(source))])
    return (attempt(number, _parse, line) for number, line in source.lines() if line.strip())


FORMAT = Format("text", _("Plain text"), lambda source: True, read)
