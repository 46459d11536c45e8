"""Deciding what each entry of a file becomes. Drafts are plain values, which wait on disk until all are checked."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.corpus.selectors import OPEN_SPLITS
from annotator.corpus.splits.assign import ImportSplits
from annotator.exchange.imports.identity import Entry
from annotator.exchange.imports.new_labels import FoundLabels
from annotator.exchange.imports.options import ImportOptions
from annotator.projects.comparison import same_answer
from annotator.projects.label_checks import check_room
from annotator.projects.labels import Rows, label_set
from annotator.projects.models import Project
from extraction import exact_json
from extraction.formats.preparing.passages import divide, passage_starts
from extraction.records import MAX_ID, dump_answer
from extraction.spans import Answer, Example
from extraction.text import fingerprint

Status = Document.Status
NOT_APPLIED = _("Documents already there whose labels were not applied, as they are in the queue or labelled")

READ_BY_A_MODEL = _("Documents that stay out of the dev set, as a model has read them or their group")
_NOT_MOVED = _("Documents already there that stay out of the dev set, as they are in the queue or labelled")
_ACROSS_PASSAGES = _("Documents already there whose labels were not applied, as they cross its passages")
_ONE_SUGGESTION = _("Further annotators' answers left out, as a document has one suggestion")


class NamedAnswer(NamedTuple):
    """One answer, with label names."""

    author: str
    entities: Rows
    relations: Rows
    categories: Rows


class Labelling(NamedTuple):
    status: str = "unlabelled"  # then `answers` holds a suggestion, or nothing
    review: str = ""
    answers: Sequence[NamedAnswer] = ()  # the final one first
    unknown: frozenset[str] = frozenset()
    by_machine: bool = False  # then the final answer's author is its labeller


class PlannedDocument(NamedTuple):
    key: str
    numeric: bool
    gold: bool
    text: str
    fingerprint: int
    meta: str
    split: str
    labelling: Labelling
    offset: int = 0
    passages: Sequence[PlannedDocument] = ()


class Addition(NamedTuple):
    """For a document that is already there."""

    document: int
    labelling: Labelling
    to_dev: bool
    split_open: bool  # its file names no split, so trusted labels may take it to dev


def _as_far_as(example: Example, stored: Answer) -> Answer:
    """A file without categories says nothing against those that a document has."""
    return stored if example.categories else replace(stored, categories=())


def _meta(example: Example) -> str:
    return exact_json.dumps(example.meta).decode() if example.meta else "{}"


class ImportPlanner:
    def __init__(self, project: Project, options: ImportOptions, notes: Counter[str]) -> None:
        self.project, self.options, self.notes = project, options, notes
        self.known = 0  # entries that the project has already
        self.found = FoundLabels()
        self.repeats: set[int] = set()  # the imports that brought those
        self._splits = ImportSplits(project, options.split)

    def _marks(self, answer: Answer, trusted: bool) -> NamedAnswer:
        self.found.see(answer)
        record = dump_answer(answer)
        for row in record["entities"] if trusted else ():
            row.pop("confidence", None)
            row.pop("attribute_confidence", None)
            row.setdefault("source", "import")
        sure = {} if trusted else record.get("category_confidence", {})
        categories = [
            {"label": name} | ({"confidence": sure[name]} if name in sure else {})
            for name in record.get("categories", ())
        ]
        return NamedAnswer(answer.author, record["entities"], record["relations"], categories)

    def _labelling(self, example: Example) -> Labelling:
        own = example.annotations
        if self.options.use != "annotations" or not example.labelled:
            if own[1:]:
                self.notes[_ONE_SUGGESTION] += len(own) - 1
            return Labelling(
                answers=[self._marks(example.answer, False)] if example.entities or example.categories else ()
            )
        final = self._marks(example.answer, True)
        answers = [self._marks(answer, True) for answer in own]
        if model := example.model:
            signed = final._replace(author=f"model:{model}" if type(model) is int else str(model))
            state = lifecycle.imported_state(example.review, disputed=False)
            return Labelling(*state, [signed, *answers], example.unknown_labels, by_machine=True)
        first = next((marks for marks in answers if marks[1:] == final[1:]), final)
        answers = [first, *(marks for marks in answers if marks is not first)]
        disputed = (
            example.status != "accepted" and bool(own[1:]) and not same_answer(label_set(self.project), *own)
        )
        return Labelling(
            *lifecycle.imported_state(example.review, disputed=disputed), answers, example.unknown_labels
        )

    def _plan_document(self, entry: Entry) -> PlannedDocument:
        example = entry.example
        starts = passage_starts(example, self.options.passages) if self.options.passages else [0]
        mark = fingerprint(example.text)
        trusted = self.options.use == "annotations" and example.labelled
        split = self._splits.decide(example, mark, trusted=trusted, passages=len(starts))
        whole = (entry.key, type(example.id) is int, entry.gold, example.text, mark, _meta(example), split)
        if len(starts) == 1:
            return PlannedDocument(*whole, self._labelling(example))
        stem = entry.key if len(entry.key) < MAX_ID - 10 else f"{entry.key[:160]}~{fingerprint(entry.key):x}"
        passages = [
            PlannedDocument(*whole, self._labelling(part), start)._replace(
                key=f"{stem}#{number}",
                numeric=False,
                text=part.text,
                fingerprint=fingerprint(part.text),
                meta=_meta(part),
            )
            for number, (start, part) in enumerate(zip(starts, divide(example, starts) or (), strict=True), 1)
        ]
        return PlannedDocument(*whole, Labelling("divided"), passages=passages)

    def _targets(self, entries: Sequence[Entry]) -> Iterator[tuple[Entry, Document, Example]]:
        """Each known entry with its document, or its parts with their passages."""
        rows = Document.objects.select_related("final").defer("text", "meta")
        ids = [entry.known for entry in entries]
        documents, passages = rows.in_bulk(ids), defaultdict(list)
        self.repeats.update(document.origin_id for document in documents.values())
        for passage in rows.filter(parent__in=ids).order_by("id"):
            passages[passage.parent_id].append(passage)
        for entry in entries:
            if not (own := passages[entry.known]):
                yield entry, documents[entry.known], entry.example
            elif parts := divide(entry.example, [passage.offset for passage in own]):
                yield from ((entry, passage, part) for passage, part in zip(own, parts, strict=True))
            else:
                self.notes[_ACROSS_PASSAGES] += 1

    def _additions(self, entries: Sequence[Entry]) -> Iterator[Addition]:
        labels = label_set(self.project)
        for entry, document, example in self._targets(entries):
            brings = bool(example.entities or example.categories) or (
                self.options.use == "annotations" and example.labelled
            )
            to_dev = "dev" in (self.options.split, example.split) and document.split == "pool"
            if to_dev and document.model_use == Document.ModelUse.READ:
                to_dev = False
                self.notes[READ_BY_A_MODEL] += 1
            if document.split not in OPEN_SPLITS and not (entry.gold and document.split == "gold"):
                continue  # a note would tell a lead which texts are gold
            if document.status == Status.UNLABELLED and (brings or to_dev):
                yield Addition(document.pk, self._labelling(example), to_dev, not (to_dev or example.split))
                continue
            same = document.final is not None and same_answer(
                labels, _as_far_as(example, document.final.answer(labels)), example.answer
            )
            self.notes[NOT_APPLIED] += brings and not same
            self.notes[_NOT_MOVED] += to_dev

    def plan(self, entries: Sequence[Entry]) -> tuple[list[PlannedDocument], list[Addition]]:
        """Turn entries into new documents, and additions to known ones."""
        known = [entry for entry in entries if entry.known]
        self.known += len(known)
        additions = list(self._additions(known)) if known else []
        drafts = [self._plan_document(entry) for entry in entries if not entry.known]
        check_room(len(self.found.labels))
        return drafts, additions
