"""Choosing the documents of a batch."""

import json
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Any

from django.db.models import Count, Exists, OuterRef, Q, QuerySet
from django.db.models.fields.json import KeyTransform

from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import published, unlabelled, visible
from annotator.corpus.splits.assign import align_groups, groups_of, offer_to_dev
from annotator.projects.models import Project
from annotator.workflow.models import Batch, Task
from extraction.chunks import chunks
from extraction.quality.near_duplicates import MANY
from extraction.text import is_unspaced

Split, Status = Document.Split, Document.Status
Pick = tuple[int, str]  # a document's id, and why it was picked
Where = Mapping[str, Any]


def having(documents: QuerySet[Document], where: Where) -> QuerySet[Document]:
    """With these metadata values. A form cannot tell 7 from "7", so either matches."""
    for at, (key, value) in enumerate(where.items()):
        match = Q(**{f"meta{at}": value})
        with suppress(TypeError, ValueError):
            if isinstance(typed := json.loads(value, parse_constant=str), int | float):
                match |= Q(**{f"meta{at}": typed})
        documents = documents.alias(**{f"meta{at}": KeyTransform(key, "meta")}).filter(match)
    return documents


def proposed_size(project: Project, sentences: int) -> int:
    """As many documents as make that much text."""
    texts = list(visible(project).order_by("id").values_list("text", flat=True)[:100])
    sentence = 60 if is_unspaced("".join(text[:200] for text in texts)) else 180  # characters, generously
    length = sum(map(len, texts)) / max(len(texts), 1)
    return max(round(sentences * min(sentence / (length or 1), 1)), 1)


def lock_unlabelled(ids: Sequence[int]) -> list[tuple[int, int]]:
    """Lock those of these documents that still have no task, and give their ids and fingerprints in this order."""
    found: dict[int, int] = {}
    for part in chunks(ids, 500):
        free = Document.objects.filter(pk__in=part, status=Status.UNLABELLED).exclude(split=Split.HELD)
        found.update(free.select_for_update().values_list("pk", "fingerprint"))
    return [(pk, found[pk]) for pk in ids if pk in found]


def _at_random(documents: QuerySet[Document], count: int) -> list[tuple[int, int]]:
    return lock_unlabelled(list(documents.order_by("?").values_list("pk", flat=True)[:count]))


def draw_random(project: Project, count: int, where: Where | None = None) -> list[Pick]:
    drawn = _at_random(having(unlabelled(project), where or {}), count)
    offer_to_dev(project, [fingerprint for _pk, fingerprint in drawn])
    return [(pk, "random") for pk, _fingerprint in sorted(drawn)]


def _untouched(project: Project, drawn: list[tuple[int, int]], count: int) -> list[int]:
    """Whole groups of which nothing has been worked on, and one of each text."""
    documents = Document.objects.filter(project=project)
    chosen: dict[int, int] = {}
    for part in chunks(drawn, 500):
        copies = documents.filter(fingerprint__in=[fingerprint for _pk, fingerprint in part])
        # A stock sentence would test little, and hold out all its copies.
        stock = set(
            copies.values("fingerprint")
            .annotate(n=Count("id"))
            .filter(n__gt=MANY)
            .values_list("fingerprint", flat=True)
        )
        for group in groups_of(project, [pk for pk, fingerprint in part if fingerprint not in stock]):
            if len(chosen) < count and all(
                (d.status, d.split) == (Status.UNLABELLED, Split.POOL) for d in group
            ):
                chosen |= {document.fingerprint: document.pk for document in group}
    return list(chosen.values())[:count]


def draw_gold(project: Project, count: int, where: Where) -> list[Pick]:
    """Gold that came without labels first, then texts of which no copy has been worked on."""
    waiting = _at_random(published(project).filter(split=Split.GOLD, status=Status.UNLABELLED), count)
    used = Document.objects.filter(project=project, fingerprint=OuterRef("fingerprint")).exclude(
        status=Status.UNLABELLED
    )
    free = having(unlabelled(project), where).filter(~Exists(used), split=Split.POOL)
    wanted = count - len(waiting)
    drawn = _untouched(project, _at_random(free, 3 * wanted), wanted)  # some to spare, for those passed over
    for part in chunks(drawn, 500):
        Document.objects.filter(pk__in=part).update(split=Split.GOLD)
    align_groups(project)
    return [(pk, "random") for pk in sorted([*dict(waiting), *drawn])]


def outside_open_batches(documents: QuerySet[Document]) -> QuerySet[Document]:
    return documents.filter(
        ~Exists(Task.objects.filter(document=OuterRef("pk"), batch__state__in=Batch.OPEN))
    )


def imported_opinions() -> QuerySet[Annotation]:
    return Annotation.objects.filter(purpose="import").exclude(author_name="")


def imported_disputes(project: Project) -> QuerySet[Document]:
    """Documents on which imported opinions differ, and that no batch is adjudicating."""
    opinions = imported_opinions().filter(document=OuterRef("pk")).exclude(pk=OuterRef("final"))
    waiting = visible(project).filter(Exists(opinions), status=Status.SUBMITTED, final__purpose="import")
    return outside_open_batches(waiting)


def left_over(project: Project, kind: str, count: int, where: Where) -> list[Document]:
    """Submitted work that is in no open batch. Imported opinions wait for adjudication instead."""
    if kind == Batch.Kind.PILOT:
        return []
    documents = published(project).filter(split=Split.GOLD) if kind == Batch.Kind.GOLD else visible(project)
    documents = outside_open_batches(having(documents, where)).filter(status=Status.SUBMITTED)
    return list(
        documents.exclude(pk__in=imported_disputes(project).values("pk")).select_related("final")[:count]
    )
