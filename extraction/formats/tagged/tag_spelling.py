"""The ways in which files spell a token's tag: B-PER, B_PER, PER-B, NER=B-PER, or the label alone."""

import re
from collections.abc import Sequence
from functools import lru_cache

from extraction.errors import Refused, gettext_noop

_ = gettext_noop
NOTHING = frozenset({"_", "-", "", "?"})  # what stands where a column has no value
PREFIX, BARE, FEATURE = "prefix", "bare", "feature"
_SPELLINGS = {
    PREFIX: re.compile(r"(?P<place>[BIESMLU])[-_](?P<label>\S.*)"),
    "suffix": re.compile(r"(?P<label>\S+)[-_](?P<place>[BIESMLU])"),
    "lower": re.compile(r"(?P<place>[biesmlu])[-_](?P<label>\S+)"),
}
_FEATURE = re.compile(r"(?:^|\|)(?:NER?|ner|name)=(O|[BIESLU]-[^|]+)(?:\||$)")  # in CoNLL-U's last column
_CHUNKS = re.compile(r"[BIES]-(NP|VP|PP|ADJP|ADVP|SBAR|PRT|CONJP|INTJ|LST|UCP)")
_UNNAMED = "Entity"  # the label of B and I alone


def spelling_of(values: Sequence[str]) -> str | None:
    """Find how these tags are spelled. None if they are not tags."""
    if any(map(_FEATURE.search, values)):
        return FEATURE
    outside = values.count("O") + values.count("o")
    if not (marked := [value for value in values if value not in NOTHING and value not in ("O", "o")]):
        return PREFIX if "O" in values else None
    counts = {
        name: sum(bool(spelled.fullmatch(value)) for value in marked) for name, spelled in _SPELLINGS.items()
    }
    best = max(counts, key=counts.__getitem__)
    if counts[best] * 2 >= len(marked) and (outside or best == PREFIX or counts[best] == len(values) > 1):
        return best
    return BARE if values.count("O") * 4 >= len(values) and not any(map(str.isdecimal, marked)) else None


def marks_something(values: Sequence[str]) -> bool:
    """Say whether any of these tags is more than an O."""
    return not NOTHING.issuperset(set(values) - {"O", "o"})


def are_chunks(values: Sequence[str]) -> bool:
    """Say whether these tags mark phrases, as the third column of CoNLL-2003 does, and not entities."""
    return sum(bool(_CHUNKS.fullmatch(value)) for value in values) * 2 > len(values) - values.count("O")


@lru_cache(4096)
def standard_tag(value: str, spelling: str) -> str | None:
    """Spell a tag as O or B-PER. None if it is no tag in this spelling."""
    if spelling == FEATURE:
        return found[1] if (found := _FEATURE.search(value)) else "O"
    if value in ("O", "o", "_", "-"):
        return "O"
    if spelling == BARE and value not in NOTHING:
        return f"{value}-{_UNNAMED}" if value in ("B", "I", "E", "S", "M") else f"I-{value}"
    # A file whose first lines hold only O has not shown its spelling.
    for pattern in (_SPELLINGS.get(spelling), _SPELLINGS[PREFIX], _SPELLINGS["suffix"]):
        if pattern and (found := pattern.fullmatch(value)):
            return f"{found['place'].upper()}-{found['label']}"
    return None


def standard_tags(values: Sequence[str], spelling: str) -> list[str]:
    """Spell a sentence's tags as O or B-PER, or refuse."""
    tags: list[str] = []
    for value in values:
        if (tag := standard_tag(value, spelling)) is None:
            message = _("“%(tag)s” is not a tag such as O or B-PER, nor the number of one.")
            raise Refused("bad_tag", message, tag=value[:80])
        opens = spelling == BARE and tag[0] == "I" and (not tags or tags[-1][1:] != tag[1:])
        tags.append(f"B{tag[1:]}" if opens else tag)
    return tags
