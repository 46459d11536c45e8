"""DOCX and PDF: a file is one document."""

import logging
import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from typing import Any, NamedTuple

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row
from extraction.formats.office.list_numbers import STYLES_DEEP, ListNumbers
from extraction.formats.office.page_layout import flowing_text
from extraction.formats.preparing.layout import MAX_PARTS, Part, with_parts
from extraction.formats.source import Source
from extraction.formats.text import as_one_document, within_limit
from extraction.formats.zips import damaged, has_member, open_zip
from extraction.records import MAX_TEXT

_ = gettext_noop
MAX_DOCX = 256 * 2**20  # unpacked; its library reads it whole
_HIDDEN = "w:rPr/w:vanish[not(@w:val='0' or @w:val='false')]"
# A paragraph's own `text` would leave out tracked insertions and fields. `rt` is a pinyin guide.
_RUNS = f".//w:r[not({_HIDDEN} or ancestor::w:del or ancestor::w:moveFrom or ancestor::w:rt or ancestor::w:txbxContent)]"
_ASIDE = ".//w:footnoteReference | .//w:endnoteReference | .//w:txbxContent[not(ancestor::*[local-name()='Fallback'])]"
_OUTLINE = "w:pPr/w:outlineLvl/@w:val"
_HEADING = re.compile(r"(?:heading|标题) ?([1-9])|title|标题", re.IGNORECASE)
_IN_ONE_CELL = str.maketrans("\t\r\n", "   ")
# A font draws ⼈ and 人 with one glyph, and many PDFs name the radical.
_RADICALS: dict[int, str | int] = {
    code: unicodedata.normalize("NFKC", chr(code)) for code in range(0x2F00, 0x2FD6)
}
# NFKC leaves the simplified ones alone, and gives the traditional 戶.
_RADICALS |= str.maketrans(
    "⺠⻁⻄⻅⻆⻉⻋⻑⻓⻔⻘⻙⻚⻛⻜⻝⻢⻣⻤⻥⻦⻧⻨⻩⻬⻮⻰⻳⺟⼾",
    "民虎西见角贝车長长门青韦页风飞食马骨鬼鱼鸟卤麦黄齐齿龙龟母户",
)


def _collected(source: Source, parts: Iterable[str]) -> list[str]:
    kept, length = [], 0
    try:
        for part in parts:
            kept.append(part)
            if (length := length + len(part) + 1) > MAX_TEXT + 1:
                break
    except Refused:
        raise
    except Exception as error:  # both libraries let through whatever their parsers raise
        raise damaged(source) from error
    within_limit("\n".join(kept))
    return kept


class _Block(NamedTuple):
    """A paragraph, or a table's row."""

    text: str
    number: int = 0  # the length of the list number that it starts with
    level: int = 0  # of a heading
    is_row: bool = False


def _heading_levels(document: Any) -> Callable[[str | None], int]:
    """Make a lookup from a style's id to its level as a heading, which it may inherit from the style it is based on."""
    styles = {style.style_id: style for style in document.styles}

    @cache  # a file defines hundreds of styles, and uses a few
    def level(style_id: str | None) -> int:
        style = styles.get(style_id)
        for _step in range(STYLES_DEEP):
            if style is None:
                break
            if found := style.element.xpath(_OUTLINE):
                return _level(found[0])
            if named := _HEADING.fullmatch(style.name or ""):
                return int(named[1] or 1)
            style = getattr(style, "base_style", None)
        return 0

    return level


def _level(outline: str) -> int:
    """Word counts from 0, and 9 is body text."""
    return (int(outline) + 1) % 10


def _blocks(container: Any, numbers: ListNumbers, level_of: Callable[[str | None], int]) -> Iterator[_Block]:
    """Paragraphs, and a table's rows: each is one line, with tabs between the cells and nowhere else."""

    def cell_text(cell: Any) -> str:
        return " ".join(block.text for block in _blocks(cell, numbers, level_of)).translate(_IN_ONE_CELL)

    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            seen = set()  # a merged cell is listed in each of its rows and columns
            for row in block.rows:
                cells = {cell._tc: cell for cell in row.cells}
                texts = ("" if key in seen else cell_text(cell) for key, cell in cells.items())
                yield _Block("\t".join(texts), is_row=True)
                seen = set(cells)
        else:
            number = numbers.next(block)
            if (text := "".join(run.text for run in block._p.xpath(_RUNS))).strip():
                own = block._p.xpath(_OUTLINE)
                level = _level(own[0]) if own else level_of(block._p.style)
                yield _Block(number + text, len(number.rstrip()), level)


def _paragraphs(source: Source, parts: list[Part]) -> Iterator[str]:
    """Yield the lines of the text, and add to `parts` how they are laid out."""
    from docx import Document

    with open_zip(source, MAX_DOCX), source.path.open("rb") as file:
        document = Document(file)
    body = document.element.body
    for content in body.xpath(".//w:sdt/w:sdtContent"):  # a form's fields, which the library passes over
        for child in list(content):
            content.getparent().addprevious(child)
    source.notes[_("Footnotes and text boxes, left out")] += len(body.xpath(_ASIDE))
    source.notes[_("Pieces of hidden text, left out")] += len(body.xpath(f".//w:r[{_HIDDEN}]"))
    start = 0
    for block in _blocks(document, ListNumbers(document), _heading_levels(document)):
        end = start + len(block.text)
        if block.level:
            parts.append({"kind": "heading", "start": start, "end": end, "level": block.level})
        if block.number:
            parts.append({"kind": "item", "start": start, "end": start + block.number})
        if block.is_row:
            parts.append({"kind": "row", "start": start, "end": end})
        start = end + 1
        yield block.text


def read_docx(source: Source) -> Iterator[Row]:
    """Read a Word file's text, with its layout."""
    parts: list[Part] = []
    example = as_one_document(source, "\n".join(_collected(source, _paragraphs(source, parts))))
    source.notes[_("Headings, list numbers and table rows that show as plain text")] += len(parts[MAX_PARTS:])
    example.meta = with_parts(example.meta, parts[:MAX_PARTS])
    yield example


def _pages(source: Source) -> Iterator[str]:
    from pypdf import PdfReader

    logging.getLogger("pypdf").setLevel(logging.ERROR)
    with source.path.open("rb") as file:
        reader = PdfReader(file)
        if reader.is_encrypted and not reader.decrypt(""):
            raise Refused("encrypted", _("%(name)s has a password. Save it without one."), name=source.name)
        for number, page in enumerate(reader.pages):
            source.progress = number / len(reader.pages)
            if (text := page.extract_text().replace("\x00", "")).strip():
                yield text.translate(_RADICALS)
            else:
                source.notes[_("Pages with no text layer, passed over")] += 1


def read_pdf(source: Source) -> Iterator[Row]:
    """Read a PDF's text."""
    if not (text := flowing_text(_collected(source, _pages(source)), source.notes)):
        message = _("%(name)s has no text layer, so it is probably a scan. Run OCR on it first.")
        raise Refused("scanned_pdf", message, name=source.name)
    yield as_one_document(source, text)


DOCX = Format("docx", "Word (DOCX)", lambda source: has_member(source, "word/document.xml"), read_docx)
PDF = Format("pdf", "PDF", lambda source: source.start.startswith(b"%PDF-"), read_pdf)
