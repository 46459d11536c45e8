"""Plain text: one document a line."""

from collections.abc import Iterator

from extraction.errors import gettext_noop
from extraction.formats.base import Format, Row, Source, attempt
from extraction.records import check_text
from extraction.spans import Example


def _parse(line: str) -> Example:
    return Example(check_text(line), labelled=False)


def read(source: Source) -> Iterator[Row]:
    return (attempt(number, _parse, line) for number, line in source.lines() if line.strip())


FORMAT = Format("text", gettext_noop("Plain text, one document a line"), lambda source: True, read)
