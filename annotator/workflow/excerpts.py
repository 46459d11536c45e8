"""The part of a text that a report is about."""

from collections.abc import Sequence
from dataclasses import replace

from django.db.models import QuerySet

from annotator.workflow.models import Correction
from annotator.workflow.outputs import Excerpt
from extraction.spans import Answer, Example, Span

MARGIN = 40  # characters on each side


def around(text: str, answer: Answer, place: Sequence[Span], margin: int = MARGIN) -> Example:
    """Cut out the stretch that holds `place`, with the entities inside it and the document's categories."""
    start = max(min((span.start for span in place), default=0) - margin, 0)
    end = max((span.end for span in place), default=2 * margin) + margin
    lead = "…" if start else ""
    shift = len(lead) - start
    inside = [
        replace(s, start=s.start + shift, end=s.end + shift)
        for s in answer.entities
        if start <= s.start and s.end <= end
    ]
    return Example(
        lead + text[start:end] + ("…" if end < len(text) else ""), inside, categories=answer.categories
    )


def excerpt_json(text: str, span: Span) -> Excerpt:
    """Cut out the text around an entity, for the API."""
    offset = max(span.start - MARGIN, 0)
    return {"offset": offset, "text": text[offset : span.end + MARGIN]}


def with_shared_documents(corrections: QuerySet[Correction]) -> QuerySet[Correction]:
    """Read each document once, however many of these corrections are in it."""
    joined = corrections.select_related(None).select_related("task__batch", "task__holder", "author", "judge")
    return joined.defer("task__batch__settings").prefetch_related("task__document")
