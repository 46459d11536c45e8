"""Between code points and the UTF-16 units that browsers count. They differ after 😀 or 𠮷."""

import re
from bisect import bisect_left

_ASTRAL = re.compile("[\U00010000-\U0010ffff]")


class Units:
    def __init__(self, text: str) -> None:
        self._points = [found.start() for found in _ASTRAL.finditer(text)]
        self._units = [point + before for before, point in enumerate(self._points)]

    def to_utf16(self, offset: int) -> int:
        """Convert an offset in code points to UTF-16 units."""
        return offset + bisect_left(self._points, offset)

    def from_utf16(self, offset: int) -> int:
        """Convert an offset in UTF-16 units to code points. -1 for an offset in the middle of a character."""
        before = bisect_left(self._units, offset)
        return -1 if before and self._units[before - 1] == offset - 1 else offset - before
