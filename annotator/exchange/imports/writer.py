"""Turning drafts into rows."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

import orjson
from django.db import IntegrityError, transaction
from django.db.models import Exists, OuterRef
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document, Import
from annotator.corpus.search.index import index_documents
from annotator.corpus.splits import assign
from annotator.exchange.imports.plan import NOT_APPLIED, Addition, Labelling, NamedAnswer, PlannedDocument
from annotator.exchange.models import Attachment
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import LabelSet, Marks
from annotator.web.rows import insert_rows, next_ids
from extraction.chunks import chunks
from extraction.errors import Refused

_DRAFT = ("key", "numeric_key", "came_as_gold", "text", "fingerprint", "meta", "split")  # its first fields
_DOCUMENT = (*_DRAFT, "status", "review", "offset", "id", "parent_id", "final_id", "project_id", "origin_id")
_ANNOTATION = ("id", "document_id", "author_name", *Marks._fields, "covered", "purpose")
COUNTS = ("added", "passages", "updated", "accepted", "disputed", "entities", "relations", "categories")


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


class Writer:
    def __init__(self, origin: Import, labels: LabelSet, notes: Counter[str], unsaid: frozenset[str]) -> None:
        """`unsaid` are the labels that no document of the file has been looked through for."""
        self.origin, self.labels, self.notes = origin, labels, notes
        self.counts = dict.fromkeys(COUNTS, 0)
        self._covered = lru_cache(256)(lambda unknown: _json(labels.covered(unknown | unsaid)))

    def _packed(self, marks: NamedAnswer) -> Marks:
        ids = self.labels.ids
        return Marks(
            [{**row, "label": ids["entity", row["label"]]} for row in marks.entities],
            [{**row, "label": ids["relation", row["label"]]} for row in marks.relations],
            [{**row, "label": ids["category", row["label"]]} for row in marks.categories],
        )

    def _store_answers(self, labellings: Sequence[tuple[int, Labelling]]) -> dict[int, int]:
        """Gives the final annotation of each document that has one."""
        suggestions, counts = [], self.counts
        annotations: list[tuple[Any, ...]] = []
        for pk, (status, _review, answers, unknown, by_machine) in labellings:
            for at, marks in enumerate(answers):
                packed = [_json(rows) if rows else "[]" for rows in self._packed(marks)]
                if status == "unlabelled":
                    suggestions.append((pk, "import", *packed))
                else:
                    purpose = Annotation.BY_MACHINE if by_machine and not at else "import"
                    annotations.append((pk, marks.author, *packed, self._covered(unknown), purpose))
            if answers:
                counts["accepted"] += status == "accepted"
                counts["disputed"] += status == "submitted"
                counts["entities"] += len(answers[0].entities)
                counts["relations"] += len(answers[0].relations)
                counts["categories"] += len(answers[0].categories)
        if suggestions:
            insert_rows(Suggestion, ("document_id", "source", *Marks._fields), suggestions)
        if not annotations:
            return {}
        numbered = list(zip(next_ids(Annotation, len(annotations)), annotations, strict=True))
        insert_rows(Annotation, _ANNOTATION, ((pk, *row) for pk, row in numbered))
        return {row[0]: pk for pk, row in reversed(numbered)}  # a document's first one

    def _store(self, documents: Sequence[PlannedDocument], parents: Sequence[int | None]) -> list[int]:
        """Answers first, so that a document is written once. Foreign keys are checked at the commit."""
        ids, place = next_ids(Document, len(documents)), (self.origin.project_id, self.origin.pk)
        finals = self._store_answers(
            [(pk, planned.labelling) for pk, planned in zip(ids, documents, strict=True)]
        )
        rows = (
            (
                *d[: len(_DRAFT)],
                d.labelling.status,
                d.labelling.review,
                d.offset,
                pk,
                parent,
                finals.get(pk),
                *place,
            )
            for d, pk, parent in zip(documents, ids, parents, strict=True)
        )
        insert_rows(Document, _DOCUMENT, rows)
        index_documents(self.origin, ids, ["" if planned.passages else planned.text for planned in documents])
        return ids

    def write(self, documents: Sequence[PlannedDocument]) -> None:
        """Store new documents, hidden until the import is published."""
        try:
            with transaction.atomic():
                ids = self._store(documents, [None] * len(documents))
                passages = [part for planned in documents for part in planned.passages]
                parents = [
                    pk for pk, planned in zip(ids, documents, strict=True) for _part in planned.passages
                ]
                if passages:
                    self._store(passages, parents)
        except IntegrityError as error:
            message = _(
                "A passage is named by its document's id, # and a number, and another document has that id. Change it."
            )
            raise Refused("id_conflict", message) from error
        self.counts["added"] += len(documents)
        self.counts["passages"] += len(passages)

    def _make_final(self, labellings: Sequence[tuple[int, Labelling]]) -> None:
        states = defaultdict(list)
        for pk, labelling in labellings:
            if labelling.status != "unlabelled":
                states[labelling.status, labelling.review].append(pk)
        for (status, review), ids in states.items():
            lifecycle.adopt_import(ids, status, review)

    def note_moves(self, ids: Iterable[int]) -> None:
        """Record that these went from the pool to dev, so that an undo brings them back."""
        for part in chunks(ids, 500):
            recorded = self.origin.attachments.filter(document__in=part)
            recorded.update(moved=True)
            others = (
                Document.objects.filter(pk__in=part)
                .exclude(origin=self.origin)
                .exclude(pk__in=recorded.values("document"))
            )
            Attachment.objects.bulk_create(
                Attachment(origin=self.origin, document_id=pk, moved=True)
                for pk in others.values_list("pk", flat=True)
            )

    @transaction.atomic
    def attach(self, additions: Sequence[Addition]) -> None:
        """Add labels to documents that are already there, if they are still untouched."""
        ids = [addition.document for addition in additions]
        annotated = Exists(Annotation.objects.filter(document=OuterRef("pk")))
        free = Document.objects.filter(~annotated, pk__in=ids, status="unlabelled")
        untouched = set(free.select_for_update().values_list("pk", flat=True))
        suggested = Suggestion.objects.filter(document__in=ids, source="import")
        earlier = {
            row.pop("document"): row for row in map(dict, suggested.values("document", *Marks._fields))
        }
        records, labellings, offered, sent = [], [], [], []
        for pk, labelling, to_dev, split_open in additions:
            if pk not in untouched:
                self.notes[NOT_APPLIED] += 1
                continue
            record, before = Attachment(origin=self.origin, document_id=pk), earlier.get(pk, {})
            if to_dev:
                sent.append(pk)
            if labelling.status != "unlabelled":
                record.annotated = True
                if split_open:
                    offered.append(pk)
            elif labelling.answers and tuple(before.values()) != self._packed(labelling.answers[0]):
                record.replaced = before
            if brings := record.annotated or record.replaced is not None:
                labellings.append((pk, labelling))
            if brings or to_dev:
                records.append(record)
        suggested.filter(document__in=[r.document_id for r in records if r.replaced]).delete()
        self._store_answers(labellings)
        self._make_final(labellings)
        Attachment.objects.bulk_create(records)
        project, drawn = (
            self.origin.project,
            Document.objects.filter(pk__in=offered).defer("text").order_by("id"),
        )
        self.note_moves(assign.move_to_dev(project, sent) + assign.offer_to_dev(project, list(drawn)))
        self.counts["updated"] += len(records)
