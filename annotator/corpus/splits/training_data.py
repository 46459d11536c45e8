"""Near-duplicates of dev stay in the pool and in exports, but a model that learned from them would flatter itself.

Dev grows with every few documents, so they are not marked: whoever learns looks for them in what it is about to read.
"""

from collections.abc import Iterator

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import pages, published
from annotator.corpus.splits.near_duplicates import sample_of
from annotator.projects.models import Project
from extraction.quality.near_duplicates import NearDuplicates
from extraction.spans import Example


def near_dev(project: Project, documents: QuerySet[Document]) -> set[int]:
    dev = list(published(project).filter(split=Document.Split.DEV).values_list("text", flat=True))
    if not dev:
        return set()
    finder = NearDuplicates(dev, sample_of(documents), project.options.near_duplicate)
    return finder.among(row for page in pages(documents.values_list("id", "text"), 2000) for row in page)


def training_examples(project: Project, documents: QuerySet[Document]) -> Iterator[Example]:
    """Some of `learnable`, as examples, without those that are close to a dev document."""
    close = near_dev(project, documents)
    return (example for pk, example in examples_by_id(project, documents) if pk not in close)
