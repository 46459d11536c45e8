"""Holding out the near-duplicates of gold. Each import records which gold set it was searched for, and how far."""

import hashlib
from collections.abc import Callable, Iterator
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Count, F, OuterRef, Q, QuerySet, Sum

from annotator.corpus.models import Document, Import
from annotator.corpus.selectors import pages, published
from annotator.projects.models import Project
from annotator.web.prepared import first, prepared
from extraction.chunks import chunks
from extraction.quality.near_duplicates import NearDuplicates
from extraction.text import fingerprint

Split, Status = Document.Split, Document.Status
SAMPLE_CHARACTERS = 3_000_000  # of the corpus, to tell boilerplate by
MOVABLE = (Split.POOL, Split.DEV)


def _arrived(project: int, including: int | None) -> QuerySet[Document]:
    documents = Document.objects.filter(project=project).exclude(status=Status.DIVIDED)
    return documents.filter(Q(origin__published=True) | Q(origin=including))


@prepared
def _gold_ids(*, project: int, including: int | None) -> QuerySet[Document, Any]:
    gold = _arrived(project, including).filter(split=Split.GOLD)
    return gold.values("project").annotate(count=Count("id"), total=Sum("id"))


def _gold_mark(project: Project, including: Import | None = None) -> str:
    """It changes with the gold set and the setting, and is empty while there is no gold."""
    if not (ids := first(_gold_ids(project=project.pk, including=including.pk if including else None))):
        return ""
    state = f"{ids['count']} {ids['total']} {project.options.near_duplicate}"
    return hashlib.sha256(state.encode()).hexdigest()


@prepared
def _searched(*, origin: int, mark: str, document: int) -> QuerySet[Import, Any]:
    return Import.objects.filter(pk=origin, screened_for=mark, screened_to__gte=document).values("id")


def screened(project: Project, document: Document) -> bool:
    """Whether the search for the present gold set has been past it."""
    mark = _gold_mark(project)
    return not mark or bool(_searched(origin=document.origin_id, mark=mark, document=document.pk))


def _due(project: Project, mark: str, including: Import | None) -> list[tuple[int, int, int]]:
    """Each import that needs a search: its id, the document after which it starts, and its last one."""
    imports = project.imports.filter(Q(published=True) | Q(pk=including and including.pk))
    last = Document.objects.filter(origin=OuterRef("pk")).order_by("-id").values("id")[:1]
    rows = imports.annotate(last=last).values_list("pk", "screened_for", "screened_to", "last")
    ranges = [(pk, done if searched == mark else 0, end or 0) for pk, searched, done, end in rows]
    return [(pk, done, end) for pk, done, end in ranges if done < end]


def unscreened(project: Project, more_than: int = 0) -> bool:
    """Whether more than so many documents wait for the search."""
    mark, waiting = _gold_mark(project), 0
    for origin, start, _end in _due(project, mark, None) if mark else ():
        waiting += Document.objects.filter(origin=origin, id__gt=start)[: more_than + 1].count()
        if waiting > more_than:
            return True
    return False


def sample_of(documents: QuerySet[Document]) -> Iterator[str]:
    """Evenly spread, so that the same corpus gives the same sample."""
    step = documents.count() // 50_000 + 1
    rows = documents.alias(turn=F("id") % step).filter(turn=0).values_list("id", "text")
    size = 0
    for page in pages(rows, 2000):
        for _pk, text in page:
            yield text[:2000]
            size += len(text[:2000])
        if size > SAMPLE_CHARACTERS:
            return


def _finder(project: Project, documents: QuerySet[Document]) -> NearDuplicates:
    gold = documents.filter(split=Split.GOLD).values_list("text", flat=True)
    return NearDuplicates(gold, sample_of(documents), project.options.near_duplicate)


@lru_cache(maxsize=8)
def _kept_finder(project: Project, stamp: UUID, mark: str) -> NearDuplicates:
    return _finder(project, published(project))


def may_be_gold(project: Project, text: str) -> bool:
    """For a text that is not in the corpus: whether it is a copy or a near-duplicate of a gold one."""
    if not (mark := _gold_mark(project)):
        return False
    copied = published(project).filter(split=Split.GOLD, fingerprint=fingerprint(text)).exists()
    return copied or bool(_kept_finder(project, project.stamp, mark).among([(0, text)]))


def _hold(ids: set[int]) -> None:
    for part in chunks(sorted(ids), 500):
        Document.objects.filter(pk__in=part, split__in=MOVABLE).update(split=Split.HELD)


def hold_near_duplicates(
    project: Project,
    *,
    including: Import | None = None,
    progress: Callable[[float], None] = lambda share: None,
) -> bool:
    """Search what has not been searched for this gold set; says whether there is one.

    It reads in pages and writes in short chunks, so call it outside a transaction. `including` is still hidden.
    """
    mark = _gold_mark(project, including)
    if not mark or not (due := _due(project, mark, including)):
        return bool(mark)
    documents = _arrived(project.pk, including.pk if including else None)
    finder = _finder(project, documents)

    def texts() -> Iterator[tuple[int, str]]:
        total, passed = sum(end - start for _pk, start, end in due), 0
        for origin, start, end in due:
            rows = Document.objects.filter(origin=origin, id__gt=start, id__lte=end)
            for page in pages(rows.values_list("id", "text", "split"), 2000):
                progress((passed + page[-1][0] - start) / total)
                yield from ((pk, text) for pk, text, split in page if split != Split.GOLD)
            passed += end - start

    _hold(finder.among(texts()))
    for origin, _start, end in due:
        Import.objects.filter(pk=origin).update(screened_for=mark, screened_to=end)
    return True


def hold_among(project: Project, documents: QuerySet[Document]) -> None:
    """For the few that cannot wait for the search of a large pool."""
    if rows := list(documents.filter(split__in=MOVABLE).values_list("id", "text")):
        _hold(_finder(project, published(project)).among(rows))


def held_counts(project: Project) -> dict[str, int]:
    """What every export says of the gold set's near-duplicates: those left out, and those let through."""
    return {
        split.value: published(project).filter(split=split).count() for split in (Split.HELD, Split.NEAR_GOLD)
    }
