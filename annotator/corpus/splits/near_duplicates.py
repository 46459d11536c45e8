"""Finding the near-duplicates of gold and of dev. It only reads; hold_out.py holds what it finds.

Those of gold are searched for once: each import records for which gold set, and how far. Dev grows with every few
documents, so its near-duplicates are looked for as documents are read, but for those that a stored search covers.
"""

import hashlib
from collections.abc import Iterator
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Count, F, Max, OuterRef, Q, QuerySet, Sum
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document, Import, NearDevSearch
from annotator.corpus.outputs import HeldCounts
from annotator.corpus.selectors import pages, published
from annotator.corpus.splits.groups import relatives
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.prepared import first, prepared
from extraction.chunks import chunks
from extraction.quality.near_duplicates import NearDuplicates
from extraction.text import fingerprint

Split, Status = Document.Split, Document.Status

SAMPLE_CHARACTERS = 3_000_000  # of the corpus, to tell boilerplate by


def arrived(project: int, including: int | None) -> QuerySet[Document]:
    """Select the published documents, and those of one import that is still hidden."""
    documents = Document.objects.filter(project=project).exclude(status=Status.DIVIDED)
    return documents.filter(Q(origin__published=True) | Q(origin=including))


@prepared
def _gold_ids(*, project: int, including: int | None) -> QuerySet[Document, Any]:
    gold = arrived(project, including).filter(split=Split.GOLD)
    return gold.values("project").annotate(count=Count("id"), total=Sum("id"))


def gold_mark(project: Project, including: Import | None = None) -> str:
    """Name the present gold set. The name changes with it and with the setting, and is empty with no gold."""
    if not (ids := first(_gold_ids(project=project.pk, including=including.pk if including else None))):
        return ""
    state = f"{ids['count']} {ids['total']} {project.options.near_duplicate}"
    return hashlib.sha256(state.encode()).hexdigest()


@prepared
def _searched(*, origin: int, mark: str, document: int) -> QuerySet[Import, Any]:
    return Import.objects.filter(pk=origin, screened_for=mark, screened_to__gte=document).values("id")


def screened(project: Project, document: Document) -> bool:
    """Say whether the search for the present gold set has been past this document."""
    mark = gold_mark(project)
    return not mark or bool(_searched(origin=document.origin_id, mark=mark, document=document.pk))


def searches_due(project: Project, mark: str, including: Import | None = None) -> list[tuple[int, int, int]]:
    """List each import that needs a search: its id, the document after which it starts, and its last one."""
    imports = project.imports.filter(Q(published=True) | Q(pk=including and including.pk))
    last = Document.objects.filter(origin=OuterRef("pk")).order_by("-id").values("id")[:1]
    rows = imports.annotate(last=last).values_list("pk", "screened_for", "screened_to", "last")
    ranges = [(pk, done if searched == mark else 0, end or 0) for pk, searched, done, end in rows]
    return [(pk, done, end) for pk, done, end in ranges if done < end]


def unscreened(project: Project, more_than: int = 0) -> bool:
    """Say whether more than so many documents wait for the search."""
    mark, waiting = gold_mark(project), 0
    for origin, start, _end in searches_due(project, mark) if mark else ():
        waiting += Document.objects.filter(origin=origin, id__gt=start)[: more_than + 1].count()
        if waiting > more_than:
            return True
    return False


def refuse_while_searching(project: Project, more_than: int = 0) -> None:
    """Refuse if more than so many documents may yet turn out to be close to gold."""
    if unscreened(project, more_than):
        message = _("The search for near-duplicates has not ended. Try again in a minute.")
        raise Conflict("still_searching", message)


def _sample_of(documents: QuerySet[Document]) -> Iterator[str]:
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


def finder_for(project: Project, protected: QuerySet[Document], corpus: QuerySet[Document]) -> NearDuplicates:
    """Build the finder of these documents' near-duplicates. The corpus shows which wording is boilerplate."""
    texts = protected.values_list("text", flat=True)
    return NearDuplicates(texts, _sample_of(corpus), project.options.near_duplicate)


def texts_of(documents: QuerySet[Document]) -> Iterator[tuple[int, str]]:
    """Read ids and texts, as a finder takes them."""
    return (row for page in pages(documents.values_list("id", "text"), 2000) for row in page)


@lru_cache(maxsize=8)
def _kept_finder(project: Project, stamp: UUID, split: str, state: object) -> NearDuplicates:
    return finder_for(project, published(project).filter(split=split), published(project))


def may_be_gold(project: Project, text: str) -> bool:
    """Say whether a text from outside the corpus is a copy or a near-duplicate of a gold one."""
    if not (mark := gold_mark(project)):
        return False
    copied = published(project).filter(split=Split.GOLD, fingerprint=fingerprint(text)).exists()
    return copied or bool(_kept_finder(project, project.stamp, Split.GOLD, mark).among([(0, text)]))


def dev_mark(project: Project) -> str:
    """Name the present dev set. The name changes with it and with the setting, and is empty with no dev."""
    ids = list(published(project).filter(split=Split.DEV).order_by("id").values_list("id", flat=True))
    return hashlib.sha256(f"{ids} {project.options.near_duplicate}".encode()).hexdigest() if ids else ""


def close_to_dev(project: Project, mark: str, documents: QuerySet[Document]) -> set[int]:
    """Search these documents' texts for near-duplicates of the dev set that `mark` names."""
    if not documents.exists():
        return set()
    latest = project.imports.filter(published=True).aggregate(last=Max("id"))["last"]
    return _kept_finder(project, project.stamp, Split.DEV, (mark, latest)).among(texts_of(documents))


def near_dev(project: Project, documents: QuerySet[Document]) -> set[int]:
    """Find the copies, groups and near-duplicates of the project's dev documents: those among these, at least."""
    if not (mark := dev_mark(project)):
        return set()
    related = relatives(project, published(project).filter(split=Split.DEV)).filter(split=Split.POOL)
    found = set(related.values_list("pk", flat=True))
    if stored := NearDevSearch.objects.filter(project=project, dev_mark=mark).first():
        found.update(stored.found)
        documents = documents.filter(Q(final=None) | Q(final__gt=stored.searched_to))
    return found | close_to_dev(project, mark, documents)


def near_accepted_dev(project: Project, documents: QuerySet[Document]) -> set[int]:
    """Do the same for the dev documents that are accepted: an export of accepted work holds no others."""
    close, dev = near_dev(project, documents), published(project).filter(split=Split.DEV)
    accepted = dev.filter(status=Document.Status.ACCEPTED)
    if not close or accepted.count() == dev.count():
        return close
    finder = finder_for(project, accepted, published(project))
    found = close.intersection(relatives(project, accepted).values_list("pk", flat=True))
    for part in chunks(sorted(close - found), 500):
        found |= finder.among(texts_of(documents.filter(pk__in=part)))
    return found


def held_counts(project: Project) -> HeldCounts:
    """Count the gold set's near-duplicates: those that are held, and those that were let through."""
    return HeldCounts(
        held=published(project).filter(split=Split.HELD).count(),
        near_gold=published(project).filter(split=Split.NEAR_GOLD).count(),
    )
