"""Pool, dev and gold, and the one door between the corpus and whatever learns."""

from collections.abc import Iterable

from django.db.models import Exists, OuterRef, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.projects.models import Project
from extraction.chunks import chunks

Split = Document.Split
DEV_ONE_IN = 5


def _without_copies(project: Project, split: str, of: list[str]) -> QuerySet[Document]:
    # Copies are moved as they arrive. Looking again here means that one missed move is still no leak.
    copies = Document.objects.filter(project=project, split__in=of, fingerprint=OuterRef("fingerprint"))
    return published(project).filter(~Exists(copies), split=split)


def learnable(project: Project) -> QuerySet[Document]:
    """The door: the only text that machines may learn from."""
    return _without_copies(project, Split.POOL, of=[Split.GOLD, Split.DEV])


def dev_set(project: Project) -> QuerySet[Document]:
    """The only text that tuning, calibration and promotion may use."""
    return _without_copies(project, Split.DEV, of=[Split.GOLD])


def falls_in_dev(fingerprint: int) -> bool:
    return fingerprint % DEV_ONE_IN == 0


def room_in_dev(project: Project) -> int:
    return max(
        project.options.dev_size - Document.objects.filter(project=project, split=Split.DEV).count(), 0
    )


def offer_to_dev(project: Project, fingerprints: Iterable[int]) -> int:
    """For documents drawn at random; returns how many went. What a model picked would bias every score."""
    chosen = [fingerprint for fingerprint in fingerprints if falls_in_dev(fingerprint)]
    pool = Document.objects.filter(project=project, split=Split.POOL)
    parts = chunks(chosen and chosen[: room_in_dev(project)], 500)
    return sum(pool.filter(fingerprint__in=part).update(split=Split.DEV) for part in parts)


def settle_copies(project: Project) -> None:
    """Make copies follow gold and dev documents. Call it under the project's lock, whenever either may be new."""
    for leader, followers, split in (
        (Split.GOLD, [Split.POOL, Split.DEV], Split.HELD),
        (Split.DEV, [Split.POOL], Split.DEV),
    ):
        fingerprints = published(project).filter(split=leader).values("fingerprint")
        Document.objects.filter(project=project, split__in=followers, fingerprint__in=fingerprints).update(
            split=split
        )
