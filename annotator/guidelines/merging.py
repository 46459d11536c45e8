"""Combining two leads' edits of one guideline."""

from difflib import SequenceMatcher


def _edits(base: list[str], edited: list[str]) -> tuple[set[int], dict[int, list[str]]]:
    """Give the lines of `base` that went, and the new lines by the place that they stand before."""
    gone: set[int] = set()
    new = {}
    for kind, start, end, new_start, new_end in SequenceMatcher(None, base, edited).get_opcodes():
        if kind != "equal":
            gone.update(range(start, end))
            new[end] = edited[new_start:new_end]
    return gone, new


def merged(base: str, ours: str, theirs: str) -> str:
    """Apply both edits of a text, line by line. Where both rewrote a line, both versions stay."""
    lines = base.splitlines()
    (our_gone, our_new), (their_gone, their_new) = (
        _edits(lines, text.splitlines()) for text in (ours, theirs)
    )
    result: list[str] = []
    for at in range(len(lines) + 1):
        added = their_new.get(at, [])
        result += added if our_new.get(at) == added else [*added, *our_new.get(at, [])]
        if at < len(lines) and at not in our_gone and at not in their_gone:
            result.append(lines[at])
    return "\n".join(result)
