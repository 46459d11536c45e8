"""The only writer of a document's split, and of whether models have read it.

The split is decided first: a document that may still be drawn for dev is released to no model, and one that has
been released never becomes dev.
"""

from collections.abc import Iterable, Sequence

from django.db.models import Exists, OuterRef, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import pages, published
from annotator.corpus.splits.groups import group_mark, groups_of, relatives
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.spans import Example

Split, Status, ModelUse = Document.Split, Document.Status, Document.ModelUse

DEV_ONE_IN = 5


def _by_id(ids: Iterable[int]) -> Iterable[QuerySet[Document]]:
    return (Document.objects.filter(pk__in=part) for part in chunks(sorted(ids), 500))


def _falls_in_dev(fingerprint: int, group: int | None) -> bool:
    return (fingerprint if group is None else group) % DEV_ONE_IN == 0


def _dev(project: Project) -> QuerySet[Document]:
    return Document.objects.filter(project=project, split=Split.DEV).exclude(status=Status.DIVIDED)


def _room_in_dev(project: Project) -> int:
    return max(project.options.dev_size - _dev(project).count(), 0)


def _ids(documents: QuerySet[Document]) -> list[int]:
    return list(documents.values_list("pk", flat=True))


def move_to_dev(project: Project, ids: Iterable[int]) -> list[int]:
    """Move pool documents to dev, but for those of which a model has read a relative. Returns those that moved."""
    moved = []
    for part in _by_id(ids):
        read = relatives(project, part).filter(model_use=ModelUse.READ)
        free = part.filter(split=Split.POOL).exclude(model_use=ModelUse.READ)
        going = _ids(free.exclude(pk__in=relatives(project, read).values("pk")).select_for_update())
        Document.objects.filter(pk__in=going).update(split=Split.DEV, model_use=ModelUse.UNREAD)
        moved += going
    return moved


def move_to_pool(ids: Iterable[int]) -> None:
    """Move dev documents back to the pool."""
    for part in _by_id(ids):
        part.filter(split=Split.DEV).update(split=Split.POOL)


def offer_to_dev(project: Project, drawn: Sequence[Document]) -> list[int]:
    """Send to dev one in five of these, with their copies and groups, while it has room. Returns those that moved.

    They must have been drawn at random: what a model picked would bias every score.
    """
    candidates = [
        each.pk
        for each in drawn
        if each.split == Split.POOL
        and each.model_use != ModelUse.READ
        and _falls_in_dev(each.fingerprint, group_mark(project, each.meta, each.parent_id))
    ]
    room, texts = _room_in_dev(project) if candidates else 0, {each.fingerprint for each in drawn}
    moved: list[int] = []
    for part in chunks(candidates, 500):
        if len(moved) >= room:
            break
        going: list[int] = []
        for group in groups_of(project, part):
            untouched = all(each.fingerprint in texts or each.status == Status.UNLABELLED for each in group)
            if untouched and len(moved) + len(going) < room:
                going += [each.fingerprint for each in group]
        for some in chunks(going, 500):
            moved += move_to_dev(project, _ids(project.documents.filter(fingerprint__in=some)))
    return moved


class ImportSplits:
    """Decides the split of an import's new documents. `chosen` is the one that the user asked for."""

    def __init__(self, project: Project, chosen: str) -> None:
        self._project, self._chosen = project, chosen
        self._room, self._grouped = _room_in_dev(project), bool(project.options.group_key)

    def decide(self, example: Example, fingerprint: int, *, trusted: bool, passages: int) -> str:
        """Give one document its split. One in five with trusted labels goes to dev, while that has room."""
        if "gold" in (self._chosen, example.split):
            return "gold"
        if self._chosen == "dev" and example.split != "near_gold":
            return "dev"
        if example.split:
            return example.split
        if trusted and self._room > 0 and example.review != Document.Review.MACHINE:
            group = group_mark(self._project, example.meta) if self._grouped else None
            if _falls_in_dev(fingerprint, group):
                self._room -= passages
                return "dev"
        return "pool"


def keep_for_dev(ids: Iterable[int]) -> None:
    """Keep unread random documents from models until the next retrain, so that dev can be renewed with them."""
    for part in _by_id(ids):
        part.filter(split=Split.POOL, model_use=ModelUse.UNREAD).update(model_use=ModelUse.KEPT_FOR_DEV)


def stop_keeping_for_dev(project: Project) -> None:
    """Let models have what was kept for dev, unless people are still labelling it."""
    kept = project.documents.filter(split=Split.POOL, model_use=ModelUse.KEPT_FOR_DEV)
    kept.filter(status__in=[Status.ACCEPTED, Status.UNLABELLED]).update(model_use=ModelUse.UNREAD)


def renew_dev(project: Project, ids: Sequence[int]) -> tuple[int, int]:
    """Move documents and their groups to dev, in place of its oldest. Returns how many came and how many left."""
    oldest = _ids(_dev(project).order_by("id"))
    came = move_to_dev(project, ids) + align_groups(project)
    size, surplus = _dev(project).count(), oldest[: max(_dev(project).count() - project.options.dev_size, 0)]
    for part in _by_id(surplus):
        move_to_pool(set(_ids(relatives(project, part))).difference(came))
    return len(came), size - _dev(project).count()


def mark_read(documents: QuerySet[Document]) -> None:
    """Note that a model has been given these pool documents."""
    documents.filter(split=Split.POOL, model_use=ModelUse.UNREAD).update(model_use=ModelUse.READ)


def release_to_models(project: Project, documents: QuerySet[Document]) -> None:
    """Mark these as read, but for unlabelled ones that would go to dev if they were drawn."""
    dev_has_room = _room_in_dev(project) > 0
    unread = documents.filter(split=Split.POOL, model_use=ModelUse.UNREAD)
    for page in pages(unread.values_list("id", "status", "fingerprint", "meta", "parent"), 2000):
        ids = [
            pk
            for pk, status, fingerprint, meta, parent in page
            if not dev_has_room
            or status != Status.UNLABELLED
            or not _falls_in_dev(fingerprint, group_mark(project, meta, parent))
        ]
        mark_read(Document.objects.filter(pk__in=ids))


def make_gold(project: Project, ids: Iterable[int]) -> None:
    """Move pool documents to the gold set, and hold their copies and groups."""
    for part in _by_id(ids):
        part.update(split=Split.GOLD)
    align_groups(project)


def unmake_gold(documents: QuerySet[Document]) -> int:
    """Hold gold documents that were drawn from the pool, until a search shows whether they can return to it."""
    return documents.filter(split=Split.GOLD, came_as_gold=False).update(split=Split.HELD)


def _hold(documents: QuerySet[Document]) -> None:
    documents.filter(split=Split.POOL).update(split=Split.HELD)
    documents.filter(split=Split.DEV).update(split=Split.HELD, model_use=ModelUse.KEPT_FOR_DEV)


def hold(ids: Iterable[int]) -> None:
    """Hold out the near-duplicates of gold."""
    for part in _by_id(ids):
        _hold(part)


def stop_holding(ids: Iterable[int]) -> None:
    """Put held documents back where they were, in dev or in the pool."""
    for part in _by_id(ids):
        held = part.filter(split__in=[Split.HELD, Split.NEAR_GOLD])
        held.filter(model_use=ModelUse.KEPT_FOR_DEV).update(split=Split.DEV, model_use=ModelUse.UNREAD)
        held.update(split=Split.POOL)


def let_through(project: Project, *, allowed: bool) -> int:
    """Move what is held to `near_gold`, but for texts that equal a gold one; or hold it again. Returns how many."""
    if not allowed:
        return published(project).filter(split=Split.NEAR_GOLD).update(split=Split.HELD)
    gold = project.documents.filter(
        split=Split.GOLD, fingerprint=OuterRef("fingerprint"), text=OuterRef("text")
    )
    return published(project).filter(~Exists(gold), split=Split.HELD).update(split=Split.NEAR_GOLD)


def align_groups(project: Project) -> list[int]:
    """Make copies and groups follow gold and dev. Returns the documents that moved to dev.

    A group of which a model has read a part leaves dev instead. Call it under the project's lock.
    """
    _hold(relatives(project, published(project).filter(split=Split.GOLD)))
    dev = published(project).filter(split=Split.DEV)
    read = relatives(project, dev).filter(model_use=ModelUse.READ)
    if read.exists():
        spoiled = relatives(project, read).filter(split=Split.DEV)
        move_to_pool(_ids(relatives(project, spoiled)))
    return move_to_dev(
        project, _ids(relatives(project, dev).filter(split=Split.POOL, origin__published=True))
    )
