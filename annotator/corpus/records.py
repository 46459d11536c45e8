"""Documents as records or as Examples, for exports, snapshots and lists.

Records come straight from the rows, since building Examples would take most of an export's time.
"""

from collections import defaultdict
from collections.abc import Iterator, Sequence, Set
from functools import lru_cache
from typing import Any

import orjson
from django.db.models import Q, QuerySet, TextField
from django.db.models.functions import Cast

from annotator.corpus.models import Annotation, Document
from annotator.corpus.selectors import pages
from annotator.projects.labels import LabelSet, Marks, Rows, label_set
from annotator.projects.models import Project
from extraction import exact_json
from extraction.records import dump_answer
from extraction.spans import Answer, Category, Example, Relation, Span

Record = dict[str, Any]
_COLUMNS = ("id", "parent_id", "key", "numeric_key", "text", "status", "split", "review")
_JSON = ("meta", "final__entities", "final__relations", "final__categories", "final__covered")
_PAGE_CHARACTERS = 500_000


class _Namer:
    def __init__(self, labels: LabelSet) -> None:
        self.labels, self.active = labels, {pk: name for (_kind, name), pk in labels.ids.items()}

    def answer(self, entities: Rows, relations: Rows, categories: Rows) -> Record:
        active = self.active
        try:
            record: Record = {
                "entities": [
                    {"start": 0, "end": 0, **row, "label": active[row["label"]]} for row in entities
                ],
                "relations": [
                    {"head": 0, "tail": 0, **row, "label": active[row["label"]]} for row in relations
                ],
            }
            if categories:
                record["categories"] = [active[row["label"]] for row in categories]
        except KeyError:  # a label was merged or deleted, which may take entities out
            return dump_answer(self.labels.unpack(entities, relations, categories))
        return record


def _own_answers(namer: _Namer, document_ids: Sequence[int]) -> dict[int, dict[str, Record]]:
    """Each author's latest revision of each document."""
    answers: dict[int, dict[str, Record]] = defaultdict(dict)
    first, last, wanted = document_ids[0], document_ids[-1], set(document_ids)
    # Preparing each id for the query takes a third of an export's time, and a few rows too many take none.
    dense = last - first < 2 * len(document_ids)
    page = Q(document__gte=first, document__lte=last) if dense else Q(document__in=document_ids)
    signed = Annotation.objects.filter(page, Q(author__isnull=False) | ~Q(author_name=""))
    signed = signed.exclude(purpose=Annotation.BY_MACHINE)
    columns = ("document", "author__username", "author_name", *Marks._fields)
    for document, user, name, *marks in signed.order_by("id").values_list(*columns):
        if document in wanted:  # another project's may lie between
            answers[document][user or name] = {"author": user or name} | namer.answer(*marks)
    return answers


def _labellers(page: list[Any]) -> dict[int, int | str]:
    """For a page's machine work: the model's version, or else the name of the source."""
    ids = [row[0] for row in page if row[_COLUMNS.index("review")] == Document.Review.MACHINE]
    signed = Annotation.objects.filter(document__in=ids, purpose=Annotation.BY_MACHINE)
    names = {pk: name.removeprefix("model:") for pk, name in signed.values_list("document", "author_name")}
    return {pk: int(name) if name.isdecimal() else name for pk, name in names.items()}


def _pages(documents: QuerySet[Document]) -> Iterator[list[Any]]:
    """Many short texts a query, or a few long ones."""
    rows = documents.values_list(*_COLUMNS, *(Cast(column, TextField()) for column in _JSON))
    size, last = 100, 0
    while page := next(pages(rows.filter(id__gt=last), size), None):
        yield page
        if len(page) < size:
            return
        characters = sum(len(row[_COLUMNS.index("text")]) for row in page)
        size, last = max(10, min(2000, _PAGE_CHARACTERS * size // characters)), page[-1][0]


def records(
    project: Project,
    documents: QuerySet[Document],
    *,
    with_authors: bool = False,
    withheld: Set[int] = frozenset(),
) -> Iterator[tuple[int, int | None, Record]]:
    """Read each document's id, its parent's, and its record: with the final revision, never with suggestions.

    Those in `withheld` come without any answer, and say so.
    """
    namer, loads = _Namer(label_set(project)), orjson.loads
    every_label = sorted(namer.labels.unknown(()))
    unknown = lru_cache(256)(lambda covered: sorted(namer.labels.unknown(loads(covered))))
    for page in _pages(documents):
        own = _own_answers(namer, [row[0] for row in page]) if with_authors else {}
        labellers = _labellers(page)
        for pk, parent, key, numeric, text, status, split, review, meta, *marks, covered in page:
            record = {
                "id": int(key) if numeric else key,
                "text": text,
                "meta": exact_json.loads(meta),
                "status": status,
                "split": split,
            }
            if review:
                record["review"] = review
                if pk in labellers:
                    record["model"] = labellers[pk]
            if covered is None:
                record |= {
                    "status": "excluded" if status == "excluded" else "unlabelled",
                    "entities": [],
                    "relations": [],
                }
            elif pk in withheld:
                record |= {"entities": [], "relations": [], "unknown_labels": every_label}
            else:
                record |= namer.answer(*map(loads, marks))
                if missing := unknown(covered):
                    record["unknown_labels"] = missing
            if pk in withheld:
                record["withheld"] = True
            elif pk in own:
                record["annotations"] = list(own[pk].values())
            yield pk, parent, record


def _as_answer(record: Record) -> Answer:
    entities = [
        Span(
            e["start"],
            e["end"],
            e["label"],
            e.get("confidence"),
            e.get("source", ""),
            e.get("attributes", {}),
        )
        for e in record["entities"]
    ]
    relations = [Relation(r["head"], r["tail"], r["label"], r.get("confidence")) for r in record["relations"]]
    categories = [Category(name) for name in record.get("categories", ())]
    return Answer(entities, relations, record.get("author", ""), categories)


def as_example(record: Record) -> Example:
    """Read a record of our own, which needs no checking."""
    final = _as_answer(record)
    return Example(
        record["text"],
        final.entities,
        final.relations,
        id=record["id"],
        meta=record["meta"],
        labelled=record["status"] not in ("unlabelled", "excluded") and "withheld" not in record,
        near_dev="near_dev" in record,
        unknown_labels=frozenset(record.get("unknown_labels", ())),
        annotations=tuple(map(_as_answer, record.get("annotations", ()))),
        categories=final.categories,
        status=record["status"],
        split=record["split"],
        review=record.get("review", ""),
        model=record.get("model", ""),
    )


def examples_by_id(
    project: Project, documents: QuerySet[Document], *, withheld: Set[int] = frozenset()
) -> Iterator[tuple[int, Example]]:
    """Read documents as examples, with their ids, in the order of import."""
    return (
        (pk, as_example(record)) for pk, _parent, record in records(project, documents, withheld=withheld)
    )


def examples(project: Project, documents: QuerySet[Document]) -> Iterator[Example]:
    """Read documents as examples, in the order of import."""
    return (example for _pk, example in examples_by_id(project, documents))
