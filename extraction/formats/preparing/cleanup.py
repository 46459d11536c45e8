"""Removing stray blanks and narrowing wide letters before a text is stored, with its entities moved to match."""

import re
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import replace

from extraction.errors import gettext_noop
from extraction.formats.preparing import layout
from extraction.formats.preparing.relabelling import with_changes
from extraction.records import check_text
from extraction.spans import Example, Span
from extraction.text import UNSPACED

_ = gettext_noop
# Letters and digits only: Chinese punctuation is meant to be wide.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF10, 0xFF5B) if chr(code).isalnum()}
_BLANKS = re.compile("(?:[^\\S\r\n]|[\u200b\u2060\ufeff])+")
_UNSPACED = re.compile(f"[{UNSPACED}]{{2}}")


def _edits(text: str, rows: Sequence[tuple[int, int]]) -> Iterator[tuple[int, int, str]]:
    """Each run of blanks, and what stays of it: the tabs in a table's row, one blank between words, or nothing."""
    for found in _BLANKS.finditer(text):
        start, end = found.span()
        around = text[max(start - 1, 0) : start] + text[end : end + 1]
        needed = len(around.strip()) == 2 and not _UNSPACED.match(around) and any(map(str.isspace, found[0]))
        row = bisect_right(rows, start, key=lambda row: row[0]) - 1
        tabs = found[0].count("\t") if row >= 0 and start < rows[row][1] else 0
        yield start, end, "\t" * tabs or " " * needed


def clean(example: Example, notes: Counter[str]) -> Example:
    """Clean a text, and move its entities and its layout to match."""
    rows = sorted((p["start"], p["end"]) for p in layout.parts_of(example.meta) if p["kind"] == "row")
    text, pieces, at = example.text.translate(_NARROW), [], 0
    starts, moves = [0], [(0, 0, 0)]  # from each start: the run's end, and its place and length afterwards
    length = 0
    for start, end, kept in _edits(text, rows):
        pieces += [text[at:start], kept]
        length += start - at
        starts.append(start)
        moves.append((end, length, len(kept)))
        at, length = end, length + len(kept)
    cleaned = check_text("".join([*pieces, text[at:]]))
    if cleaned == example.text:
        return example
    notes[_("Texts changed by cleaning")] += 1

    def moved(offset: int, is_start: bool) -> int:
        """An edge in a run of blanks moves inward, past the blank that stays."""
        end, place, kept = moves[bisect_right(starts, offset) - 1]
        return place + kept + offset - end if offset > end else place + kept * is_start

    def carried(span: Span) -> Span | None:
        start, end = moved(span.start, True), moved(span.end, False)
        return replace(span, start=start, end=end) if start < end else None

    def exactly(offset: int) -> int:
        """An edge of the layout stays on its side of a run, so that a row keeps the tabs at its ends."""
        end, place, kept = moves[bisect_right(starts, offset) - 1]
        return place if offset < end else place + kept + offset - end

    meta = layout.moved(example.meta, exactly)
    result = with_changes(replace(example, text=cleaned, meta=meta), carried, lambda _kind, label: label)
    removed = len(example.entities) - len(result.entities)
    notes[_("Entities of blanks alone, removed by cleaning with their relations")] += removed
    return result
