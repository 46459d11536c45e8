"""Facts about characters. Folding keeps the length, so offsets hold on the folded copy."""

import hashlib
import re

# Han, kana, and their punctuation and full-width forms: scripts written without spaces.
UNSPACED = "\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"
SENTENCE_ENDS = "。！？；!?;.\n"

UNSPACED_CHARACTER = re.compile(f"[{UNSPACED}]")
_WORD_CHARACTER = f"[^\\W_{UNSPACED}]|[０-９Ａ-Ｚａ-ｚ]"
_INSIDE_WORD = re.compile(f"(?<={_WORD_CHARACTER})(?:{_WORD_CHARACTER})")
_MARKS = re.compile(r"[\W_]+")  # also the invisible ones
_WIDE = re.compile("[\uff01-\uff5e\u3000]")
_WIDE_LETTER = re.compile("[０-９Ａ-Ｚａ-ｚ]")


def _narrow(wide: re.Match[str]) -> str:
    return " " if wide[0] == "\u3000" else chr(ord(wide[0]) - 0xFEE0)


def fold_width(text: str) -> str:
    """Narrow full-width letters and digits."""
    return _WIDE.sub(_narrow, text)


def _lower(text: str) -> str:
    return text.replace("İ", "i").lower()  # the one character whose lower case is two


def fold(text: str) -> str:
    """Fold to lower case and narrow width."""
    return _lower(fold_width(text))


def is_unspaced(text: str) -> bool:
    """Say whether the text is mainly in a script like Chinese, where one character says about as much as a word."""
    return len(UNSPACED_CHARACTER.findall(text)) * 5 > len(text)


def inside_word(text: str, at: int) -> bool:
    """Say whether a cut before `text[at]` would split a word or number of a spaced script."""
    return _INSIDE_WORD.match(text, at) is not None


def bare(text: str) -> str:
    """Strip a text. Without what tells copies apart: case, width, spacing and punctuation."""
    # Wide punctuation goes anyway. Narrowing it first would take most of the time, in Chinese.
    return _MARKS.sub("", _lower(_WIDE_LETTER.sub(_narrow, text))) or text


def fingerprint(text: str) -> int:
    """Compute a signed 64-bit number shared by copies of a text, whatever their case, width, spacing and punctuation."""
    return int.from_bytes(hashlib.blake2b(bare(text).encode(), digest_size=8).digest(), signed=True)
