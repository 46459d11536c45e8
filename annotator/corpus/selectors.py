"""Reading documents. `visible` is what people may browse; splits/ has what machines may learn from."""

from collections.abc import Iterator
from typing import Any

from django.db.models import Count, QuerySet

from annotator.corpus.models import Document, Import
from annotator.projects.models import Project

Split, Status = Document.Split, Document.Status
OPEN_SPLITS = (Split.POOL, Split.DEV, Split.NEAR_GOLD)


def published(project: Project | int) -> QuerySet[Document]:
    """Select everything, gold included, but for imports that have not finished and documents split into passages."""
    # Not a join, for which PostgreSQL may read every document once for each import.
    hidden = Import.objects.filter(project=project, published=False)
    return Document.objects.filter(project=project).exclude(origin__in=hidden).exclude(status=Status.DIVIDED)


def visible(project: Project | int) -> QuerySet[Document]:
    """Select what people may browse: no gold, and nothing that is held as close to it."""
    # Said the other way round, SQLite would pick the index on splits, and sort every row for one page.
    return published(project).exclude(split__in=[split for split in Split.values if split not in OPEN_SPLITS])


def unlabelled(project: Project | int) -> QuerySet[Document]:
    """Select what a new task or batch may draw from."""
    return visible(project).filter(status=Status.UNLABELLED)


def count_by_status(project: Project) -> dict[str, int]:
    """Count a project's documents by status. Gold documents and their copies are counted under their split instead."""
    counts = dict.fromkeys(["total", *Status.values, *Split.values], 0)
    for status, split, count in published(project).values_list("status", "split").annotate(count=Count("id")):
        counts[split] += count
        if split in OPEN_SPLITS:
            counts["total"] += count
            counts[Status.UNLABELLED if status == Status.QUEUED else status] += count
    return counts


def pages(rows: QuerySet[Any, Any], size: int = 500) -> Iterator[list[Any]]:
    """Read rows of `values_list("id", …)` in order, one query a page, so that no cursor stays open between writes."""
    last = 0
    while page := list(rows.filter(id__gt=last).order_by("id")[:size]):
        yield page
        last = page[-1][0]
