"""Choosing the documents of a batch."""

from collections.abc import Mapping, Sequence

from django.db.models import Count, Exists, OuterRef, QuerySet

from annotator.corpus.metadata import with_metadata
from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import published, unlabelled, visible
from annotator.corpus.splits import assign
from annotator.corpus.splits.groups import groups_of
from annotator.projects.models import Project
from annotator.workflow.models import Assignment, Batch, Exposure, Task
from extraction.chunks import chunks
from extraction.quality.near_duplicates import MANY
from extraction.text import is_unspaced

Split, Status = Document.Split, Document.Status
Pick = tuple[int, str]  # a document's id, and why it was picked
Where = Mapping[str, str]


def proposed_size(project: Project, sentences: int) -> int:
    """Count the documents that make as much text as so many sentences."""
    texts = list(visible(project).order_by("id").values_list("text", flat=True)[:100])
    sentence = 60 if is_unspaced("".join(text[:200] for text in texts)) else 180  # characters, generously
    length = sum(map(len, texts)) / max(len(texts), 1)
    return max(round(sentences * min(sentence / (length or 1), 1)), 1)


def lock_unlabelled(ids: Sequence[int]) -> list[Document]:
    """Lock those of these documents that still have no task, and give them in this order, without their texts."""
    found: dict[int, Document] = {}
    for part in chunks(ids, 500):
        free = Document.objects.filter(pk__in=part, status=Status.UNLABELLED).exclude(split=Split.HELD)
        found.update(free.select_for_update(no_key=True).defer("text").in_bulk())
    return [found[pk] for pk in ids if pk in found]


def _at_random(documents: QuerySet[Document], count: int) -> list[Document]:
    return lock_unlabelled(list(documents.order_by("?").values_list("pk", flat=True)[:count]))


def _unseen(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Keep those for which everyone is still blind, and will stay so."""
    handed = Assignment.objects.filter(task__document=OuterRef("pk"), task__blind=False)
    asked = Task.objects.filter(document=OuterRef("pk"), state__in=Task.UNFINISHED)
    shown = Exposure.objects.filter(document=OuterRef("pk"))
    return documents.filter(~Exists(handed), ~Exists(asked), ~Exists(shown))


def _draw_from(project: Project, documents: QuerySet[Document], count: int) -> list[Pick]:
    drawn = _at_random(documents, count)
    assign.offer_to_dev(project, drawn)
    return sorted((document.pk, "random") for document in drawn)


def draw_random(project: Project, count: int, where: Where | None = None) -> list[Pick]:
    """Draw unlabelled documents at random, of which some go to dev."""
    return _draw_from(project, with_metadata(unlabelled(project), where or {}), count)


def draw_pilot(project: Project, count: int, where: Where) -> list[Pick]:
    """Do the same among those that nobody has seen with suggestions."""
    return _draw_from(project, _unseen(with_metadata(unlabelled(project), where)), count)


def _untouched(project: Project, drawn: list[Document], count: int) -> list[int]:
    """Whole groups of which nothing has been worked on, and one of each text."""
    documents = Document.objects.filter(project=project)
    chosen: dict[int, int] = {}
    for part in chunks(drawn, 500):
        copies = documents.filter(fingerprint__in=[document.fingerprint for document in part])
        # A stock sentence would test little, and hold out all its copies.
        stock = set(
            copies.values("fingerprint")
            .annotate(n=Count("id"))
            .filter(n__gt=MANY)
            .values_list("fingerprint", flat=True)
        )
        for group in groups_of(
            project, [document.pk for document in part if document.fingerprint not in stock]
        ):
            if len(chosen) < count and all(
                (d.status, d.split) == (Status.UNLABELLED, Split.POOL) for d in group
            ):
                chosen |= {document.fingerprint: document.pk for document in group}
    return list(chosen.values())[:count]


def draw_gold(project: Project, count: int, where: Where) -> list[Pick]:
    """Draw gold that came without labels first, then texts of which no copy has been worked on."""
    waiting = _at_random(published(project).filter(split=Split.GOLD, status=Status.UNLABELLED), count)
    used = Document.objects.filter(project=project, fingerprint=OuterRef("fingerprint")).exclude(
        status=Status.UNLABELLED
    )
    free = _unseen(with_metadata(unlabelled(project), where)).filter(~Exists(used), split=Split.POOL)
    wanted = count - len(waiting)
    drawn = _untouched(project, _at_random(free, 3 * wanted), wanted)  # some to spare, for those passed over
    assign.make_gold(project, drawn)
    return [(pk, "random") for pk in sorted([*(document.pk for document in waiting), *drawn])]


def outside_open_batches(documents: QuerySet[Document]) -> QuerySet[Document]:
    """Keep those whose status no open batch is deciding."""
    tasks = Task.objects.filter(document=OuterRef("pk"), batch__state__in=Batch.OPEN)
    return documents.filter(~Exists(tasks.exclude(batch__kind__in=Batch.PARTIAL)))


def imported_opinions() -> QuerySet[Annotation]:
    """Select the imported revisions that name their author."""
    return Annotation.objects.filter(purpose="import").exclude(author_name="")


def imported_disputes(project: Project) -> QuerySet[Document]:
    """Select documents on which imported opinions differ, and that no batch is adjudicating."""
    opinions = imported_opinions().filter(document=OuterRef("pk")).exclude(pk=OuterRef("final"))
    waiting = visible(project).filter(Exists(opinions), status=Status.SUBMITTED, final__purpose="import")
    return outside_open_batches(waiting)


def left_over(project: Project, kind: str, count: int, where: Where) -> list[Document]:
    """Find submitted work that is in no open batch. Imported opinions wait for adjudication instead."""
    if kind == Batch.Kind.PILOT:
        return []
    documents = published(project).filter(split=Split.GOLD) if kind == Batch.Kind.GOLD else visible(project)
    documents = outside_open_batches(with_metadata(documents, where)).filter(status=Status.SUBMITTED)
    return list(
        documents.exclude(pk__in=imported_disputes(project).values("pk")).select_related("final")[:count]
    )
