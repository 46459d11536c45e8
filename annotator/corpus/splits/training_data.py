"""The one door between the corpus and whatever learns or is scored. It only reads.

`learnable` and `dev_set` are for counting and choosing. Text comes from the two functions that give examples.
"""

from collections.abc import Collection, Iterator

from django.db.models import Exists, F, OuterRef, Q, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import published
from annotator.corpus.splits.groups import in_a_group_with
from annotator.corpus.splits.near_duplicates import gold_mark, near_dev, refuse_while_searching
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.spans import Example

Split, ModelUse = Document.Split, Document.ModelUse

ACCEPTED = Q(status=Document.Status.ACCEPTED)


def _apart_from(project: Project, splits: list[str]) -> QuerySet[Document]:
    """Nor is a machine's work ever taken for people's."""
    return _texts_apart_from(project, splits).exclude(review=Document.Review.MACHINE)


def _texts_apart_from(project: Project, splits: list[str]) -> QuerySet[Document]:
    documents = published(project)
    if mark := gold_mark(
        project
    ):  # leave out whatever has not been searched, or arrives while the caller reads
        documents = documents.filter(origin__screened_for=mark, id__lte=F("origin__screened_to"))
    # Copies and groups are moved as they arrive. Looking again here means that one missed move is still no leak.
    others = Document.objects.filter(project=project, split__in=splits)
    copies = others.filter(fingerprint=OuterRef("fingerprint"))
    return documents.filter(~Exists(copies)).exclude(in_a_group_with(project, others))


def learnable(project: Project) -> QuerySet[Document]:
    """Select the pool, without the copies and groups of gold and dev."""
    return _apart_from(project, [Split.GOLD, Split.DEV]).filter(split=Split.POOL)


def dev_set(project: Project) -> QuerySet[Document]:
    """Select the only documents that tuning, calibration and promotion may use."""
    return _apart_from(project, [Split.GOLD]).filter(split=Split.DEV)


def training_examples(project: Project, which: Q) -> Iterator[tuple[int, Example]]:
    """Read what a model or an LLM may be given, by id: never gold, dev or their near-duplicates.

    It gives only what has been released to models; `model_input.hand_to_models` does both.
    """
    refuse_while_searching(project)
    documents = learnable(project).filter(which, model_use=ModelUse.READ)
    close = near_dev(project, documents)
    return ((pk, example) for pk, example in examples_by_id(project, documents) if pk not in close)


def still_readable(project: Project, fingerprints: Collection[int]) -> bool:
    """Say whether all these texts are still in the pool, and apart from gold and dev."""
    refuse_while_searching(project)
    pool = _texts_apart_from(project, [Split.GOLD, Split.DEV]).filter(split=Split.POOL)
    for part in chunks(fingerprints, 10_000):
        documents = pool.filter(fingerprint__in=part)
        close = near_dev(project, documents)
        if {mark for pk, mark in documents.values_list("pk", "fingerprint") if pk not in close} != set(part):
            return False
    return True


def scoring_examples(project: Project, which: Q, *, with_kept: bool = False) -> Iterator[tuple[int, Example]]:
    """Read dev documents to score a model on, by id. `with_kept` adds the random ones that are kept for dev."""
    refuse_while_searching(project)
    kept = Q(split=Split.POOL, model_use=ModelUse.KEPT_FOR_DEV) if with_kept else Q()
    return examples_by_id(
        project, _apart_from(project, [Split.GOLD]).filter(Q(split=Split.DEV) | kept, which)
    )
