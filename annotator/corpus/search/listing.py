"""A selection as a list: counted, sorted and cut into pages, with the facts that a row shows."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from django.db.models import Case, F, Max, OuterRef, Q, Subquery, When
from django.db.models.functions import Coalesce, Length

from annotator.corpus.metadata import MetaOrder
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.marks import EntityCount
from annotator.corpus.search.selection import Selection, first_ids, selected
from annotator.projects.models import Project

SORTS = ("id", "status", "annotator", "batch", "date", "entities")
BY_METADATA = "meta:"  # followed by the key
# Matches are counted up to these, so that a page of a million documents need not read them all.
COUNTED, HITS_COUNTED = 100_000, 5_000


def _facts() -> dict[str, Any]:
    """Say who last gave a document's first opinion, its latest batch, and when it last changed."""
    opinions = Annotation.objects.filter(document=OuterRef("pk"), purpose__in=["label", "rework"])
    own = Document.objects.filter(pk=OuterRef("pk"))
    seconds = Document.objects.filter(
        pk=OuterRef("document"), tasks__second=True, tasks__holder=OuterRef("author")
    )
    first = opinions.exclude(document__in=seconds.values("pk")).order_by("-id").values("author__username")
    batches = own.values("pk").annotate(
        number=Max("tasks__batch__number", filter=~Q(tasks__state="cancelled"))
    )
    # A machine's, or one that a file names. It stays the annotator after a checker has gone over its answer.
    named = Annotation.objects.filter(document=OuterRef("pk")).exclude(author_name="").order_by("id")
    return {
        "annotator": Coalesce(Subquery(first[:1]), Subquery(named.values("author_name")[:1])),
        "batch": Subquery(batches.values("number")),
        "date": Coalesce("final__created", "origin__created"),
    }


def facts_of(ids: Sequence[int]) -> dict[int, dict[str, Any]]:
    """Give the annotator, the batch's number and the date of a few documents."""
    return {row["pk"]: dict(row) for row in Document.objects.filter(pk__in=ids).values("pk", **_facts())}


def _ordering(sort: str, selection: Selection) -> list[Any]:
    name = sort.removeprefix("-")
    keys: list[Any]
    if name.startswith(BY_METADATA):
        keys = [MetaOrder(name.removeprefix(BY_METADATA))]
    elif name == "id":
        keys = [Length("key"), F("key")]  # so that n-9 comes before n-10
    elif name == "status":
        keys = [Case(*(When(status=status, then=at) for at, status in enumerate(Document.Status.values)))]
    elif name == "entities":
        keys = [Case(When(~Q(id__in=selection.withheld), then=EntityCount()))]
    else:
        keys = [_facts()[name]]
    falling = sort.startswith("-")
    ordered = [key.desc(nulls_last=True) if falling else key.asc(nulls_last=True) for key in keys]
    return [*ordered, "-id" if falling else "id"]


def sorted_ids(project: Project, selection: Selection, sort: str, *, offset: int, count: int) -> list[int]:
    """List a stretch of the matches. With no `sort` they come in the order of import."""
    if selection.q and not sort:
        return first_ids(project, selection, after=0, count=offset + count)[offset:]
    documents = selected(project, selection).order_by(*(_ordering(sort, selection) if sort else ["id"]))
    return list(documents.values_list("id", flat=True)[offset : offset + count])


@dataclass(frozen=True)
class Matches:
    count: int
    exact: bool  # or else there are more


def count_matches(project: Project, selection: Selection) -> Matches:
    """Count a selection's documents, up to a limit."""
    if selection.q:
        limit, count = HITS_COUNTED, len(first_ids(project, selection, after=0, count=HITS_COUNTED + 1))
    else:
        limit, count = COUNTED, selected(project, selection).values("id")[: COUNTED + 1].count()
    return Matches(min(count, limit), count <= limit)
