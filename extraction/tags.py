"""Spans as one tag a token, and back. Spans here count tokens, not characters."""

from collections.abc import Iterable, Sequence
from typing import Literal

from extraction.spans import Span

Scheme = Literal["BIO", "BIOES"]

_SAME_PREFIX = {"M": "I", "L": "E", "U": "S"}  # BMES and BILOU, in BIOES's letters


def spans_to_tags(spans: Iterable[Span], length: int, scheme: Scheme) -> list[str]:
    """Write spans as a tag for each token. The spans must not overlap."""
    tags = ["O"] * length
    for span in spans:
        prefixes = ["B"] + ["I"] * (len(span) - 1)
        if scheme == "BIOES":
            prefixes[-1] = "S" if len(span) == 1 else "E"
        tags[span.start : span.end] = [f"{prefix}-{span.label}" for prefix in prefixes]
    return tags


def tags_to_spans(tags: Sequence[str]) -> list[Span]:
    """Read BIO, IOB1, BIOES, BMES and BILOU. A tag that continues nothing opens an entity."""
    spans = []
    start, open_label = 0, ""
    for at, tag in enumerate([*tags, "O"]):
        prefix, _, label = tag.partition("-")
        prefix = _SAME_PREFIX.get(prefix, prefix)
        if open_label and (label != open_label or prefix in "BS"):
            spans.append(Span(start, at, open_label))
            open_label = ""
        if label and not open_label:
            start, open_label = at, label
        if label and prefix in "ES":
            spans.append(Span(start, at + 1, label))
            open_label = ""
    return spans


def tag_names(labels: Sequence[str], scheme: Scheme) -> list[str]:
    """List every tag of the scheme, O first."""
    return ["O"] + [f"{prefix}-{label}" for label in labels for prefix in scheme.replace("O", "")]


def may_follow(before: str, after: str, scheme: Scheme) -> bool:
    """Say whether two tags may be neighbours. The edges of a text count as O."""
    inside = before[0] in "BI"
    if after[0] in "IE":
        return inside and before[2:] == after[2:]
    return scheme == "BIO" or not inside
