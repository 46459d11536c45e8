"""The part of a text that a report is about."""

from collections.abc import Sequence
from dataclasses import replace

from extraction.spans import Example, Span

MARGIN = 40  # characters on each side


def around(text: str, entities: Sequence[Span], place: Sequence[Span], margin: int = MARGIN) -> Example:
    """Cut out the stretch that holds `place`, with the entities inside it."""
    start = max(min((span.start for span in place), default=0) - margin, 0)
    end = max((span.end for span in place), default=2 * margin) + margin
    lead = "…" if start else ""
    shift = len(lead) - start
    inside = [
        replace(s, start=s.start + shift, end=s.end + shift)
        for s in entities
        if start <= s.start and s.end <= end
    ]
    return Example(lead + text[start:end] + ("…" if end < len(text) else ""), inside)
