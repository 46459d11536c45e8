"""A document's revisions, each with what it changed."""

from collections.abc import Iterator
from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import visible
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.records import dump_answer
from extraction.spans import Answer, Span


def browsable(project: Project) -> QuerySet[Document]:
    """Select the documents that a lead may open."""
    return visible(project).select_related("origin", "parent").defer("parent__text")


def _marks(text: str, answer: Answer) -> dict[Any, str]:
    """Each entity, relation and category, in words."""

    def wording(span: Span) -> str:
        return text[span.start : span.end][:80]

    marks: dict[Any, str] = {}
    for span in answer.entities:
        attributes = sorted(span.attributes.items())
        marks[span, *attributes] = " ".join([wording(span), span.label, *(f"{k}={v}" for k, v in attributes)])
    for head, label, tail in sorted(answer.triples()):
        marks[head, label, tail] = f"{wording(head)} → {label} → {wording(tail)}"
    return marks | {category: category.label for category in answer.categories}


def revisions(project: Project, document: Document) -> Iterator[dict[str, Any]]:
    """List a document's revisions.

    Oldest first; `added` and `removed` are against the one before.

    A second opinion was given blind, so it follows only its author's own, and nothing else follows it.
    """
    seconds = set(document.tasks.filter(second=True, purpose="label").values_list("holder", flat=True))
    latest: dict[str | None, dict[Any, str]] = {}  # by a second opinion's author; None for all other work
    for revision in document.annotations.select_related("author").order_by("id"):
        answer = revision.answer(label_set(project))
        now = _marks(document.text, answer)
        author = revision.author.username if revision.author else revision.author_name
        second = (revision.purpose == "label" and revision.author_id in seconds) or (
            revision.purpose == "import" and bool(latest)
        )
        line = author if second else None
        before, latest[line] = latest.get(line, {}), now
        yield dump_answer(answer) | {
            "id": revision.pk,
            "author": author,
            "second_opinion": second,
            "purpose": revision.purpose,
            "final": revision.pk == document.final_id,
            "created": revision.created,
            "seconds": revision.seconds,
            "guideline_version": revision.guideline_version,
            "added": [words for mark, words in now.items() if mark not in before],
            "removed": [words for mark, words in before.items() if mark not in now],
        }
