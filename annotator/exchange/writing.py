"""Turning a file's entries into rows."""

from collections.abc import Sequence
from dataclasses import replace

from django.db import transaction
from django.db.models import OuterRef, Subquery

from annotator.corpus.models import Annotation, Document, Import
from annotator.corpus.splits import falls_in_dev, room_in_dev
from annotator.exchange.identity import Entry
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import LabelSet
from extraction.spans import Answer, Example
from extraction.text import fingerprint

Split, Status = Document.Split, Document.Status


class Writer:
    def __init__(self, origin: Import, labels: LabelSet, *, use: str, split: str) -> None:
        self.origin, self.labels, self.use, self.split = origin, labels, use, split
        self.counts = dict.fromkeys(["added", "skipped", "accepted", "entities", "relations"], 0)
        self._room_in_dev = room_in_dev(origin.project)

    def _split_of(self, entry: Entry, mark: int, trusted: bool) -> str:
        if entry.gold:
            return Split.GOLD
        if self.split == Split.DEV or entry.example.split:
            return Split.DEV if self.split == Split.DEV else entry.example.split
        if trusted and self._room_in_dev and falls_in_dev(mark):
            self._room_in_dev -= 1
            return Split.DEV
        return Split.POOL

    def _document(self, entry: Entry) -> Document:
        example = entry.example
        mark, trusted = fingerprint(example.text), self.use == "annotations" and example.labelled
        return Document(
            project_id=self.origin.project_id,
            origin_id=self.origin.pk,
            key=entry.key,
            numeric_key=isinstance(example.id, int),
            came_as_gold=entry.gold,
            text=example.text,
            fingerprint=mark,
            meta=example.meta,
            split=self._split_of(entry, mark, trusted),
            status=Status.ACCEPTED if trusted else Status.UNLABELLED,
            review=(example.review or Document.Review.IMPORTED) if trusted else "",
        )

    def _annotation(self, document: Document, example: Example) -> Annotation:
        spans = [replace(span, source=span.source or "import", confidence=None) for span in example.entities]
        entities, relations = self.labels.pack(Answer(spans, example.relations))
        covered = self.labels.covered(example.unknown_labels)
        return Annotation(
            document_id=document.pk, purpose="import", entities=entities, relations=relations, covered=covered
        )

    def _suggestion(self, document: Document, example: Example) -> Suggestion:
        entities, relations = self.labels.pack(example.answer)
        return Suggestion(
            document_id=document.pk, source=Suggestion.Source.IMPORT, entities=entities, relations=relations
        )

    def write(self, entries: Sequence[Entry]) -> None:
        new = [(self._document(entry), entry.example) for entry in entries if not entry.known]
        trusted = [pair for pair in new if pair[0].status == Status.ACCEPTED]
        suggested = [
            (d, e) for d, e in new if self.use != "text" and d.status != Status.ACCEPTED and e.entities
        ]
        with transaction.atomic():
            Document.objects.bulk_create(document for document, _example in new)
            Suggestion.objects.bulk_create(self._suggestion(*pair) for pair in suggested)
            Annotation.objects.bulk_create(self._annotation(*pair) for pair in trusted)
            if trusted:
                its_own = Annotation.objects.filter(document=OuterRef("pk")).values("pk")
                Document.objects.filter(pk__in=[d.pk for d, _example in trusted]).update(
                    final=Subquery(its_own)
                )
        self.counts["added"] += len(new)
        self.counts["skipped"] += len(entries) - len(new)
        self.counts["accepted"] += len(trusted)
        self.counts["entities"] += sum(len(example.entities) for _document, example in trusted + suggested)
        self.counts["relations"] += sum(len(example.relations) for _document, example in trusted + suggested)
