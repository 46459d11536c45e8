"""Turning drafts into rows."""

from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

import orjson
from django.db import IntegrityError, transaction
from django.db.models import Exists, Min, OuterRef, Q, QuerySet, Subquery
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation, Document, Import
from annotator.corpus.search_blocks import index_documents
from annotator.exchange.drafting import NOT_APPLIED, Addition, Draft, Labelling, Marks
from annotator.exchange.models import Attachment
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import LabelSet, Rows
from annotator.web.rows import insert_rows
from extraction.errors import Refused

_DOCUMENT = (
    "key",
    "numeric_key",
    "came_as_gold",
    "text",
    "fingerprint",
    "meta",
    "split",
)  # as a Draft starts
_DOCUMENT_REST = ("status", "review", "offset", "parent_id", "project_id", "origin_id")
_ANNOTATION = ("document_id", "author_name", "entities", "relations", "covered", "purpose")
COUNTS = ("added", "passages", "updated", "accepted", "disputed", "entities", "relations")


def _json(value: object) -> str:
    return orjson.dumps(value).decode()


def _point_at_finals(documents: QuerySet[Document]) -> None:
    # Not ORDER BY id LIMIT 1, for which PostgreSQL may walk the whole table once a document.
    own = Annotation.objects.filter(document=OuterRef("pk"))
    first = own.values("document").annotate(first=Min("id")).values("first")
    documents.update(final=Subquery(first))


class Writer:
    def __init__(self, origin: Import, labels: LabelSet, notes: Counter[str]) -> None:
        self.origin, self.labels, self.notes = origin, labels, notes
        self.counts = dict.fromkeys(COUNTS, 0)
        self._covered = lru_cache(256)(lambda unknown: _json(labels.covered(unknown)))
        self._last = 0

    def _packed(self, marks: Marks) -> tuple[Rows, Rows]:
        ids = self.labels.ids
        return (
            [{**row, "label": ids["entity", row["label"]]} for row in marks.entities],
            [{**row, "label": ids["relation", row["label"]]} for row in marks.relations],
        )

    def _store_answers(self, labellings: Sequence[tuple[int, Labelling]]) -> None:
        suggestions, annotations, counts = [], [], self.counts
        for pk, (status, _review, answers, unknown) in labellings:
            for marks in answers:
                entities, relations = map(_json, self._packed(marks))
                if status == "unlabelled":
                    suggestions.append((pk, "import", entities, relations))
                else:
                    annotations.append(
                        (pk, marks.author, entities, relations, self._covered(unknown), "import")
                    )
            if answers:
                counts["accepted"] += status == "accepted"
                counts["disputed"] += status == "submitted"
                counts["entities"] += len(answers[0].entities)
                counts["relations"] += len(answers[0].relations)
        if suggestions:
            insert_rows(Suggestion, ("document_id", "source", "entities", "relations"), suggestions)
        if annotations:
            insert_rows(Annotation, _ANNOTATION, annotations)

    def _store(self, drafts: Sequence[Draft], parents: Sequence[int | None]) -> list[int]:
        place = (self.origin.project_id, self.origin.pk)
        rows = [
            (*d[:7], *d.labelling[:2], d.offset, parent, *place)
            for d, parent in zip(drafts, parents, strict=True)
        ]
        self._last = self._last or Document.objects.order_by("-id").values_list("id", flat=True).first() or 0
        insert_rows(Document, _DOCUMENT + _DOCUMENT_REST, rows)
        # By id alone, so that no planner reads all that this import has written so far.
        ids = sorted(
            pk
            for pk, origin in Document.objects.filter(id__gt=self._last).values_list("id", "origin")
            if origin == self.origin.pk
        )
        self._last = ids[-1]
        self._store_answers([(pk, draft.labelling) for pk, draft in zip(ids, drafts, strict=True)])
        if any(draft.labelling.status in ("accepted", "submitted") for draft in drafts):
            whole_run = ids[-1] - ids[0] == len(ids) - 1
            _point_at_finals(
                Document.objects.filter(Q(id__range=(ids[0], ids[-1])) if whole_run else Q(id__in=ids))
            )
        index_documents(self.origin, ids, ["" if draft.passages else draft.text for draft in drafts])
        return ids

    def write(self, drafts: Sequence[Draft]) -> None:
        """New documents, hidden until the import is published."""
        try:
            with transaction.atomic():
                ids = self._store(drafts, [None] * len(drafts))
                if passages := [
                    (part, pk) for pk, draft in zip(ids, drafts, strict=True) for part in draft.passages
                ]:
                    self._store([part for part, _pk in passages], [pk for _part, pk in passages])
        except IntegrityError as error:
            message = _(
                "A passage is named by its document's id, # and a number, and another document has that id. Change it."
            )
            raise Refused("id_conflict", message) from error
        self.counts["added"] += len(drafts)
        self.counts["passages"] += len(passages)

    @transaction.atomic
    def attach(self, additions: Sequence[Addition]) -> None:
        """To documents that are already there, if they are still untouched."""
        ids = [addition.document for addition in additions]
        free = Document.objects.filter(
            ~Exists(Annotation.objects.filter(document=OuterRef("pk"))), pk__in=ids
        )
        untouched = set(free.filter(status="unlabelled").select_for_update().values_list("pk", flat=True))
        suggested = Suggestion.objects.filter(document__in=ids, source="import")
        earlier = {
            pk: {"entities": e, "relations": r}
            for pk, e, r in suggested.values_list("document", "entities", "relations")
        }
        records, labellings = [], []
        states: dict[tuple[str, str], list[int]] = {}
        for pk, labelling, to_dev in additions:
            if pk not in untouched:
                self.notes[NOT_APPLIED] += 1
                continue
            record = Attachment(
                origin=self.origin, document_id=pk, moved=to_dev, annotated=labelling.status != "unlabelled"
            )
            if record.annotated:
                states.setdefault(labelling[:2], []).append(pk)
            elif labelling.answers and tuple(earlier.get(pk, {}).values()) != self._packed(
                labelling.answers[0]
            ):
                record.replaced = earlier.get(pk, {})
            if record.annotated or record.replaced is not None:
                labellings.append((pk, labelling))
            if record.annotated or record.replaced is not None or to_dev:
                records.append(record)
        suggested.filter(document__in=[r.document_id for r in records if r.replaced]).delete()
        self._store_answers(labellings)
        for (status, review), some in states.items():
            Document.objects.filter(pk__in=some).update(status=status, review=review)
            _point_at_finals(Document.objects.filter(pk__in=some))
        Document.objects.filter(pk__in=[r.document_id for r in records if r.moved], split="pool").update(
            split="dev"
        )
        Attachment.objects.bulk_create(records)
        self.counts["updated"] += len(records)
