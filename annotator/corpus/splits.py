"""Pool, dev and gold, and the one door between the corpus and whatever learns.

Copies share a split, and so does a group: the passages of one text, or the documents with one value of `group_key`.
"""

import hashlib
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Any
from uuid import UUID

from django.db.models import Count, Exists, F, OuterRef, Q, QuerySet, Sum, TextField
from django.db.models.fields.json import KeyTextTransform
from django.db.models.functions import Cast

from annotator.corpus.models import Document, Import
from annotator.corpus.selectors import pages, published
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.quality.near_duplicates import NearDuplicates
from extraction.text import fingerprint

Split, Status = Document.Split, Document.Status
DEV_ONE_IN = 5
SAMPLE_CHARACTERS = 3_000_000  # of the corpus, to tell boilerplate by
_MOVABLE = (Split.POOL, Split.DEV)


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


def settle_copies(project: Project) -> None:
    """Make copies and groups follow gold and dev. Call it under the project's lock, whenever either may be new."""
    for leader, followers, split in (
        (Split.GOLD, _MOVABLE, Split.HELD),
        (Split.DEV, [Split.POOL], Split.DEV),
    ):
        leaders = published(project).filter(split=leader)
        others = Document.objects.filter(project=project, split__in=followers)
        others.filter(fingerprint__in=leaders.values("fingerprint")).update(split=split)
        if _any_grouped(project, leaders):
            others.filter(_in_a_group_with(project, leaders), origin__published=True).update(split=split)


def _arrived(project: Project, including: Import | None) -> QuerySet[Document]:
    documents = Document.objects.filter(project=project).exclude(status=Status.DIVIDED)
    return documents.filter(Q(origin__published=True) | Q(origin=including))


def _gold_mark(project: Project, including: Import | None) -> str:
    """It changes with the gold set and the setting, and is empty while there is no gold."""
    gold = _arrived(project, including).filter(split=Split.GOLD).aggregate(n=Count("id"), total=Sum("id"))
    state = f"{gold['n']} {gold['total']} {project.options.near_duplicate}"
    return hashlib.sha256(state.encode()).hexdigest() if gold["n"] else ""


def _due(project: Project, mark: str, including: Import | None) -> list[tuple[int, int, int]]:
    """Each import that needs a search: its id, the document after which it starts, and its last one."""
    imports = project.imports.filter(Q(published=True) | Q(pk=including and including.pk))
    last = Document.objects.filter(origin=OuterRef("pk")).order_by("-id").values("id")[:1]
    rows = imports.annotate(last=last).values_list("pk", "screened_for", "screened_to", "last")
    ranges = [(pk, done if searched == mark else 0, end or 0) for pk, searched, done, end in rows]
    return [(pk, done, end) for pk, done, end in ranges if done < end]


def unscreened(project: Project, more_than: int = 0) -> bool:
    """Whether more than so many documents wait for the search."""
    mark, waiting = _gold_mark(project, None), 0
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
    if not (mark := _gold_mark(project, None)):
        return False
    copied = published(project).filter(split=Split.GOLD, fingerprint=fingerprint(text)).exists()
    return copied or bool(_kept_finder(project, project.stamp, mark).among([(0, text)]))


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
    documents = _arrived(project, including)
    finder = _finder(project, documents)

    def texts() -> Iterator[tuple[int, str]]:
        total, passed = sum(end - start for _pk, start, end in due), 0
        for origin, start, end in due:
            rows = Document.objects.filter(origin=origin, id__gt=start, id__lte=end)
            for page in pages(rows.values_list("id", "text", "split"), 2000):
                progress((passed + page[-1][0] - start) / total)
                yield from ((pk, text) for pk, text, split in page if split != Split.GOLD)
            passed += end - start

    for part in chunks(sorted(finder.among(texts())), 500):
        Document.objects.filter(pk__in=part, split__in=_MOVABLE).update(split=Split.HELD)
    for origin, _start, end in due:
        Import.objects.filter(pk=origin).update(screened_for=mark, screened_to=end)
    return True


def hold_among(project: Project, documents: QuerySet[Document]) -> None:
    """For the few that cannot wait for the search of a large pool."""
    if rows := list(documents.filter(split__in=_MOVABLE).values_list("id", "text")):
        for part in chunks(sorted(_finder(project, published(project)).among(rows)), 500):
            Document.objects.filter(pk__in=part, split__in=_MOVABLE).update(split=Split.HELD)


def held_counts(project: Project) -> dict[str, int]:
    """What every export says of the gold set's near-duplicates: those left out, and those let through."""
    return {
        split.value: published(project).filter(split=split).count() for split in (Split.HELD, Split.NEAR_GOLD)
    }
