"""Reading documents. `visible` is what people may browse; splits/ has what machines may learn from."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any

from django.db.models import Count, QuerySet

from annotator.corpus.models import Document, Import
from annotator.projects.models import Project

Split, Status = Document.Split, Document.Status
OPEN_SPLITS = (Split.POOL, Split.DEV, Split.NEAR_GOLD)
_CLOSED_SPLITS = [split for split in Split.values if split not in OPEN_SPLITS]


def published(project: Project | int) -> QuerySet[Document]:
    """Select everything, gold included, but for imports that have not finished and documents split into passages."""
    # Not a join, for which PostgreSQL may read every document once for each import.
    hidden = Import.objects.filter(project=project, published=False)
    return Document.objects.filter(project=project).exclude(origin__in=hidden).exclude(status=Status.DIVIDED)


def visible(project: Project | int) -> QuerySet[Document]:
    """Select what people may browse: no gold, and nothing that is held as close to it."""
    # Said the other way round, SQLite would pick the index on splits, and sort every row for one page.
    return published(project).exclude(split__in=_CLOSED_SPLITS)


def unlabelled(project: Project | int) -> QuerySet[Document]:
    """Select what a new task or batch may draw from."""
    return visible(project).filter(status=Status.UNLABELLED)


def statuses_by_project(projects: Sequence[int]) -> dict[int, Counter[str]]:
    """Count each project's visible documents by status.

    All are counted in an index, and the few that are not visible are taken off, so that no text is read.
    """
    counts = {project: Counter[str]() for project in projects}
    documents = Document.objects.filter(project__in=projects)
    hidden = list(Import.objects.filter(project__in=projects, published=False).values_list("pk", flat=True))
    parts = (
        (1, documents),
        (-1, Document.objects.filter(origin__in=hidden)),
        (-1, documents.filter(split__in=_CLOSED_SPLITS).exclude(origin__in=hidden)),
    )
    for sign, part in parts:
        for project, status, count in part.values_list("project", "status").annotate(count=Count("id")):
            if status != Status.DIVIDED:
                counts[project][status] += sign * count
    return counts


def pages(rows: QuerySet[Any, Any], size: int = 500) -> Iterator[list[Any]]:
    """Read rows of `values_list("id", …)` in order, one query a page, so that no cursor stays open between writes."""
    last = 0
    while page := list(rows.filter(id__gt=last).order_by("id")[:size]):
        yield page
        last = page[-1][0]
