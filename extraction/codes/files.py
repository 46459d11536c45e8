"""Reading a list of codes from a table: a code, its name and any synonyms in each row."""

import re
from collections.abc import Iterator, Sequence
from itertools import chain, islice

from extraction.errors import Refused
from extraction.errors import gettext_noop as _
from extraction.formats import Source
from extraction.formats.tables.cells import Cells, delimiter_of, text_rows
from extraction.formats.tables.header import heading
from extraction.formats.tables.workbook import is_workbook, sheets
from extraction.records import MAX_LABEL, check_storable

MAX_CODES = 200_000
MAX_ENTRY = 2000  # characters of a code with all its names
_CODE_HEADING = re.compile(r".{0,8}(编码|代码)|(.*[ _-])?(code|cui)|icd.{0,8}")
_ID_HEADING = re.compile(r".{0,8}编号|(.*[ _-])?id")
_SYNONYM_HEADING = re.compile(r".{0,6}(同义词|别名|别称|简称|俗称|曾用名).{0,2}|(synonym|alias).{0,4}")
_NAME_HEADING = re.compile(r".{0,8}(名称|名|全称|术语|标准词|诊断)|(.*[ _-])?(name|title|term|description)")
_CODE = re.compile(r"(?=.*\d)[!-~†]+")
_BETWEEN_SYNONYMS = re.compile("[|;；、\n]")


def _rows(source: Source) -> Iterator[Cells]:
    if is_workbook(source):
        return chain.from_iterable(rows for _name, rows in islice(sheets(source), 1))
    return text_rows(source, delimiter_of(source))


def _headed_columns(row: Sequence[str]) -> list[int]:
    """The places of the code, the name and the synonyms, if this row is a header."""
    names = [heading(cell) for cell in row]

    def places(pattern: re.Pattern[str], taken: Sequence[int] = ()) -> list[int]:
        return [at for at, name in enumerate(names) if pattern.fullmatch(name) and at not in taken]

    synonyms = places(_SYNONYM_HEADING)
    named = places(_NAME_HEADING, synonyms)
    code = (places(_CODE_HEADING, named) or places(_ID_HEADING))[:1]
    others = [at for at, name in enumerate(names) if name and at not in code + synonyms]
    return code + (named or others[:1]) + synonyms if code and others else []


def _guessed_columns(rows: Sequence[list[str]]) -> list[int]:
    """Without a header the code comes first, unless only the second column looks like codes."""
    first, second = (sum(bool(_CODE.fullmatch("".join(row[at : at + 1]))) for row in rows) for at in (0, 1))
    return [
        *((1, 0) if second > len(rows) / 2 > first else (0, 1)),
        *range(2, max(map(len, rows), default=0)),
    ]


def _entry(cells: Sequence[str]) -> tuple[str, list[str]]:
    code, name, *others = cells
    synonyms = (each for cell in others for each in _BETWEEN_SYNONYMS.split(cell))
    code, *names = (" ".join(check_storable(each, "file").split()) for each in (code, name, *synonyms))
    if not (0 < len(code) <= MAX_LABEL and any(names)):
        message = _("Each row needs a code of at most %(limit)s characters, and then its name.")
        raise Refused("bad_code", message, limit=MAX_LABEL)
    return code, [name for name in names if name]


def read_codes(source: Source) -> list[str]:
    """Read a file's entries, each as its code and names between tabs. Rows with one code are joined."""
    rows = ((line, row) for line, row in _rows(source) if any(cell.strip() for cell in row))
    top = list(islice(rows, 20))
    header = next((at for at, (_line, row) in enumerate(top[:5]) if _headed_columns(row)), None)
    if header is None:
        columns = _guessed_columns([row for _line, row in top])
    else:
        columns, top = _headed_columns(top[header][1]), top[header + 1 :]
    entries: dict[str, list[str]] = {}
    for line, row in chain(top, rows):
        try:
            code, names = _entry([row[at] if at < len(row) else "" for at in columns])
            entries[code] = names = list(dict.fromkeys([*entries.get(code, ()), *names]))
            if len(entries) > MAX_CODES or sum(map(len, names)) > MAX_ENTRY:
                message = _("A list may have %(limit)s codes, each with %(length)s characters of names.")
                raise Refused("too_many_codes", message, limit=MAX_CODES, length=MAX_ENTRY)
        except Refused as error:
            raise error.at(field="file", line=line) from None
    if not entries:
        raise Refused("no_codes", _("The file has no codes.")).at(field="file")
    return ["\t".join([code, *names]) for code, names in entries.items()]
