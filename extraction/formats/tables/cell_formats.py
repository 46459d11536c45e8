"""A workbook's value as its cell shows it: 000007, 95%, 2024年3月1日."""

import re
from datetime import date, datetime, time
from decimal import ROUND_HALF_UP, Context, Decimal
from typing import Any

# Excel does not spell these out in the file, as they depend on its language. These are the Chinese ones.
CHINESE_DATES = {
    **dict.fromkeys((27, 36, 50, 52, 57), "yyyy年m月"),
    **dict.fromkeys((28, 29, 51, 53, 54, 58), "m月d日"),
    **dict.fromkeys((32, 34, 55), "h时mm分"),
    **dict.fromkeys((33, 35, 56), "h时mm分ss秒"),
    30: "m-d-yy",
    31: "yyyy年m月d日",
}
_LAYOUT = re.compile(r'\[\$([^\]-]*)[^\]]*\]|\[[^\]]*\]|[_*].|["\\]')  # of which only a currency shows
_NUMBER = re.compile(r"(?P<before>[^#0?]*)(?P<whole>[#0,]*0)(?:\.(?P<fraction>0*#*))?(?P<after>[^#0?,/]*)")
_PART = re.compile(r"(y+|m+|d+|h+|s+)(?=([年月日时分秒]))")
_FIELDS = {"年": "year", "月": "month", "日": "day", "时": "hour", "分": "minute", "秒": "second"}
_ROUNDING = Context(prec=400, rounding=ROUND_HALF_UP)


def _moment(value: date | time, pattern: str) -> str:
    """Write a date in Chinese if the cell does. Others are in ISO order, as Excel's depends on the computer."""
    if _PART.search(pattern) and all(hasattr(value, _FIELDS[unit]) for _part, unit in _PART.findall(pattern)):
        written = _PART.sub(lambda part: str(getattr(value, _FIELDS[part[2]])).zfill(len(part[1])), pattern)
        if not re.search("[a-zA-Z]", written):
            return written
    return str(value.date() if isinstance(value, datetime) and value.time() == time() else value)


def _number(value: float, pattern: str) -> str:
    exact = Decimal(value if isinstance(value, int) else f"{value:.15g}")  # Excel keeps 15 digits
    if not (found := _NUMBER.fullmatch(pattern)) or not exact.is_finite() or len(pattern) > 50:
        return f"{exact:f}"
    fraction = found["fraction"] or ""
    size = abs(exact) * (100 if "%" in pattern else 1)
    whole, _point, digits = f"{_ROUNDING.quantize(size, Decimal(10) ** -len(fraction)):f}".partition(".")
    whole = f"{int(whole):,}" if "," in found["whole"] else whole.zfill(found["whole"].count("0"))
    digits = digits.rstrip("0").ljust(fraction.count("0"), "0")
    return f"{'-' * (value < 0)}{found['before']}{whole}{'.' * bool(digits)}{digits}{found['after']}".strip()


def shown(value: Any, number_format: str) -> str:
    """Write a value that is no string as a cell of this format shows it."""
    pattern = _LAYOUT.sub(lambda found: found[1] or "", number_format.partition(";")[0])
    if isinstance(value, date | time):
        return _moment(value, pattern)
    return _number(value, pattern) if type(value) in (int, float) else str(value)
