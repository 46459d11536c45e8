"""Holding out the near-duplicates of gold, giving them back when that gold is gone, and noting those of dev."""

from collections.abc import Callable, Iterator

from django.db import transaction
from django.db.models import Max, QuerySet

from annotator.corpus.models import Annotation, Document, Import, NearDevSearch
from annotator.corpus.selectors import pages, published
from annotator.corpus.splits import assign
from annotator.corpus.splits.near_duplicates import (
    arrived,
    close_to_dev,
    dev_mark,
    finder_for,
    gold_mark,
    searches_due,
    texts_of,
)
from annotator.projects.models import Project

Split = Document.Split


def hold_near_duplicates(
    project: Project,
    *,
    including: Import | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> None:
    """Search what has not been searched for this gold set. `including` is an import that is still hidden.

    It reads in pages and writes in short chunks, so call it outside a transaction.
    """
    mark = gold_mark(project, including)
    if not mark or not (due := searches_due(project, mark, including)):
        return
    documents = arrived(project.pk, including.pk if including else None)

    def texts() -> Iterator[tuple[int, str]]:
        total, passed = sum(end - start for _pk, start, end in due), 0
        for origin, start, end in due:
            rows = Document.objects.filter(origin=origin, id__gt=start, id__lte=end)
            for page in pages(rows.values_list("id", "text", "split"), 2000):
                progress((passed + page[-1][0] - start) / total)
                yield from ((pk, text) for pk, text, split in page if split != Split.GOLD)
            passed += end - start

    assign.hold(finder_for(project, documents.filter(split=Split.GOLD), documents).among(texts()))
    for origin, _start, end in due:
        Import.objects.filter(pk=origin).update(screened_for=mark, screened_to=end)


def hold_among(project: Project, documents: QuerySet[Document]) -> None:
    """Search a few documents that cannot wait for the search of a large pool."""
    if rows := list(texts_of(documents.filter(split__in=[Split.POOL, Split.DEV]))):
        corpus = published(project)
        assign.hold(finder_for(project, corpus.filter(split=Split.GOLD), corpus).among(rows))


def release_near_duplicates(project: Project, abandoned: Import | None = None) -> None:
    """Give back what is held for no gold document that is left. Call it outside a transaction."""
    # Hidden gold counts too, as its import may be under way.
    gold = project.documents.filter(split=Split.GOLD).exclude(origin=abandoned)
    held = project.documents.filter(split__in=[Split.HELD, Split.NEAR_GOLD])
    while True:
        protected, ids = set(gold.values_list("id", flat=True)), set(held.values_list("id", flat=True))
        free = ids - finder_for(project, gold, published(project)).among(texts_of(held))
        with transaction.atomic():
            project.lock()
            if protected >= set(gold.values_list("id", flat=True)):  # or else look again
                assign.stop_holding(free)
                assign.align_groups(project)
                # Should the same gold be drawn again, it must be searched for again.
                project.imports.exclude(screened_for=gold_mark(project)).update(screened_for="")
                return


def note_near_dev(project: Project) -> None:
    """Bring the stored search for dev's near-duplicates up to date. Call it outside a transaction."""
    if not (mark := dev_mark(project)):
        return
    stored = NearDevSearch.objects.filter(project=project, dev_mark=mark).first()
    start, known = (stored.searched_to, stored.found) if stored else (0, [])
    end = Annotation.objects.aggregate(last=Max("id"))["last"] or 0
    new = project.documents.filter(final__gt=start, final__lte=end).exclude(split=Split.DEV)
    found = sorted(close_to_dev(project, mark, new).union(known))
    NearDevSearch.objects.update_or_create(
        project=project, defaults={"dev_mark": mark, "searched_to": end, "found": found}
    )
