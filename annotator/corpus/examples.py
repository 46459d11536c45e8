"""Documents as Examples, for exports, snapshots and lists."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache

from django.db.models import QuerySet

from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import pages
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Project
from extraction.spans import Answer, Example

_COLUMNS = ("id", "key", "numeric_key", "text", "meta", "status", "split", "review")
_FINAL = ("final__entities", "final__relations", "final__covered")


def _own_answers(labels: LabelSet, document_ids: Sequence[int]) -> dict[int, dict[str, Answer]]:
    """Each author's latest revision of each document."""
    answers: dict[int, dict[str, Answer]] = defaultdict(dict)
    revisions = Annotation.objects.filter(document__in=document_ids, author__isnull=False).order_by("id")
    for document, author, *rows in revisions.values_list(
        "document", "author__username", "entities", "relations"
    ):
        answers[document][author] = labels.unpack(rows[0], rows[1], author)
    return answers


def examples_by_id(
    project: Project, documents: QuerySet[Document], *, with_authors: bool = False
) -> Iterator[tuple[int, Example]]:
    """Each with its final revision, never with suggestions; in the order of import."""
    labels = label_set(project)
    unknown = cache(labels.unknown)
    for page in pages(documents.values_list(*_COLUMNS, *_FINAL)):
        own = _own_answers(labels, [row[0] for row in page]) if with_authors else {}
        for pk, key, numeric, text, meta, status, split, review, entities, relations, covered in page:
            example = Example(text, id=int(key) if numeric else key, meta=meta, split=split, review=review)
            example.labelled = entities is not None
            example.status = status if example.labelled else Document.Status.UNLABELLED.value
            if example.labelled:
                answer = labels.unpack(entities, relations)
                example.entities, example.relations = answer.entities, answer.relations
                example.unknown_labels = unknown(tuple(covered))
            if pk in own:
                example.annotations = list(own[pk].values())
            yield pk, example


def examples(
    project: Project, documents: QuerySet[Document], *, with_authors: bool = False
) -> Iterator[Example]:
    return (example for _pk, example in examples_by_id(project, documents, with_authors=with_authors))
