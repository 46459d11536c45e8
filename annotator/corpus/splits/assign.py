"""Pool, dev and gold, and the one door between the corpus and whatever learns.

Copies share a split, and so does a group: the passages of one text, or the documents with one value of `group_key`.
"""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db.models import Exists, F, OuterRef, Q, QuerySet, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.corpus.splits.near_duplicates import MOVABLE, hold_near_duplicates
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.text import fingerprint

Split, Status = Document.Split, Document.Status
DEV_ONE_IN = 5


def _grouped(project: Project, documents: QuerySet[Document]) -> QuerySet[Any]:
    return documents.annotate(group=Cast(KeyTextTransform(project.options.group_key, "meta"), TextField()))


def _in_a_group_with(project: Project, documents: QuerySet[Document]) -> Q:
    related = Q(parent__in=documents.exclude(parent=None).values("parent"))
    if key := project.options.group_key:
        keyed = _grouped(project, documents.filter(meta__has_key=key)).exclude(group__in=["", "null"])
        everyone = _grouped(project, Document.objects.filter(project=project))
        related |= Q(pk__in=everyone.filter(group__in=keyed.values("group")).values("pk"))
    return related


def _behind_the_door(project: Project, split: str, apart_from: list[str]) -> QuerySet[Document]:
    documents = published(project).filter(split=split)
    if hold_near_duplicates(project):  # there is gold: leave out whatever arrives while the caller reads
        documents = documents.filter(id__lte=F("origin__screened_to"))
    # Copies and groups are moved as they arrive. Looking again here means that one missed move is still no leak.
    others = Document.objects.filter(project=project, split__in=apart_from)
    copies = others.filter(fingerprint=OuterRef("fingerprint"))
    return documents.filter(~Exists(copies)).exclude(_in_a_group_with(project, others))


def learnable(project: Project) -> QuerySet[Document]:
    """The door: the only text that machines may learn from. It first finishes any search that new gold needs.

    What is to be trained on goes through `near_dev.lessons` next.
    """
    return _behind_the_door(project, Split.POOL, [Split.GOLD, Split.DEV])


def dev_set(project: Project) -> QuerySet[Document]:
    """The only text that tuning, calibration and promotion may use."""
    return _behind_the_door(project, Split.DEV, [Split.GOLD])


def group_mark(project: Project, meta: Mapping[str, Any], parent_key: str = "") -> int | None:
    """What stands for the fingerprint when a whole group is to fall in dev or not. None outside any group."""
    value = meta.get(project.options.group_key) if project.options.group_key else None
    name = parent_key if value in (None, "") else str(value)
    return fingerprint(name) if name else None


def groups_of(project: Project, ids: Sequence[int]) -> list[list[Document]]:
    """The whole group of each of these (a few hundred at most), once, in their order. A lone document is one."""
    given = Document.objects.filter(pk__in=ids)
    related = (
        published(project).filter(_in_a_group_with(project, given)) if _any_grouped(project, given) else given
    )
    groups: defaultdict[object, list[Document]] = defaultdict(list)
    names = {}
    for document in dict.fromkeys([*given.defer("text"), *related.defer("text").order_by("id")]):
        mark = group_mark(project, document.meta, str(document.parent_id or ""))
        names[document.pk] = ("alone", document.pk) if mark is None else mark
        groups[names[document.pk]].append(document)
    return [groups[name] for name in dict.fromkeys(names[pk] for pk in ids)]


def _any_grouped(project: Project, documents: QuerySet[Document]) -> bool:
    return bool(project.options.group_key) or documents.exclude(parent=None).exists()


def falls_in_dev(mark: int) -> bool:
    return mark % DEV_ONE_IN == 0


def room_in_dev(project: Project) -> int:
    return max(
        project.options.dev_size
        - Document.objects.filter(project=project, split=Split.DEV).exclude(status=Status.DIVIDED).count(),
        0,
    )


def offer_to_dev(project: Project, fingerprints: Iterable[int]) -> int:
    """For documents drawn at random; returns how many went. What a model picked would bias every score.

    The first document to be drawn from a group decides for all of it.
    """
    drawn = list(dict.fromkeys(fingerprints))
    room = room_in_dev(project) if any(map(falls_in_dev, drawn)) else 0
    pool, order = (
        Document.objects.filter(project=project, split=Split.POOL),
        {mark: at for at, mark in enumerate(drawn)},
    )
    moved = 0
    for part in chunks(filter(falls_in_dev, drawn) if room else (), 500):
        ids = pool.filter(fingerprint__in=part).order_by("id").values_list("pk", flat=True)[:5000]
        going: list[int] = []
        for group in groups_of(project, list(ids)):
            first = min((each.fingerprint for each in group), key=lambda mark: order.get(mark, len(order)))
            fresh = all(each.fingerprint in order or each.status == Status.UNLABELLED for each in group)
            picked = any(each.meta.get("picked") == "doubtful" for each in group)
            if falls_in_dev(first) and fresh and not picked and moved + len(going) < room:
                going += [each.fingerprint for each in group]
        moved += sum(pool.filter(fingerprint__in=some).update(split=Split.DEV) for some in chunks(going, 500))
    return moved


def align_groups(project: Project) -> None:
    """Make copies and groups follow gold and dev. Call it under the project's lock, whenever either may be new."""
    for leader, followers, split in (
        (Split.GOLD, MOVABLE, Split.HELD),
        (Split.DEV, [Split.POOL], Split.DEV),
    ):
        leaders = published(project).filter(split=leader)
        others = Document.objects.filter(project=project, split__in=followers)
        others.filter(fingerprint__in=leaders.values("fingerprint")).update(split=split)
        if _any_grouped(project, leaders):
            others.filter(_in_a_group_with(project, leaders), origin__published=True).update(split=split)
