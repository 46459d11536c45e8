"""JSON that keeps every digit. orjson is fast, but holds integers in 64 bits, and an ICCID or a card number is longer."""

import json
import re
from typing import Any

import orjson

_LONG_NUMBER = re.compile(r"[:,\[]\s*-?[0-9]{19}")


def loads(text: str) -> Any:
    """Parse JSON. Raises orjson.JSONDecodeError."""
    value = orjson.loads(text)
    return json.loads(text) if _LONG_NUMBER.search(text) else value


def dumps(value: Any, *, sort_keys: bool = False) -> bytes:
    """Write compact JSON in UTF-8. A Decimal, as ijson gives, becomes a float."""
    try:
        return orjson.dumps(value, float, orjson.OPT_SORT_KEYS if sort_keys else None)
    except orjson.JSONEncodeError:
        text = json.dumps(
            value, default=float, ensure_ascii=False, separators=(",", ":"), sort_keys=sort_keys
        )
        return text.encode(errors="backslashreplace")
