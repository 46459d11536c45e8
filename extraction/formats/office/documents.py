"""DOCX and PDF: a file is one document."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.formats.base import Format, Row
from extraction.formats.office.list_numbers import ListNumbers
from extraction.formats.office.page_layout import flowing_text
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


def _blocks(container: Any, numbers: ListNumbers) -> Iterator[str]:
    """Paragraphs, and a table's rows with tabs between the cells."""
    for block in container.iter_inner_content():
        if hasattr(block, "rows"):
            seen = set()  # a merged cell is listed in each of its rows and columns
            for row in block.rows:
                cells = {cell._tc: cell for cell in row.cells}
                yield "\t".join(
                    "" if key in seen else " ".join(_blocks(cell, numbers)) for key, cell in cells.items()
                )
                seen = set(cells)
        else:
            number = numbers.next(block)
            if (text := "".join(run.text for run in block._p.xpath(_RUNS))).strip():
                yield number + text


def _paragraphs(source: Source) -> Iterator[str]:
    from docx import Document

    with open_zip(source, MAX_DOCX), source.path.open("rb") as file:
        document = Document(file)
    body = document.element.body
    for content in body.xpath(".//w:sdt/w:sdtContent"):  # a form's fields, which the library passes over
        for child in list(content):
            content.getparent().addprevious(child)
    source.notes[_("Footnotes and text boxes, left out")] += len(body.xpath(_ASIDE))
    source.notes[_("Pieces of hidden text, left out")] += len(body.xpath(f".//w:r[{_HIDDEN}]"))
    yield from _blocks(document, ListNumbers(document))


def read_docx(source: Source) -> Iterator[Row]:
    """Read a Word file's text."""
    yield as_one_document(source, "\n".join(_collected(source, _paragraphs(source))))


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
