"""Exports: a scope's documents, long ones whole again, in any format."""

import tempfile
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Set
from contextlib import closing
from itertools import groupby
from typing import IO

from django.core.files import File
from django.db.models import Count, Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.records import Record, as_example, records
from annotator.corpus.search.selection import Selection, narrowed
from annotator.corpus.selectors import published, visible
from annotator.corpus.splits.hold_out import hold_near_duplicates, note_near_dev
from annotator.corpus.splits.near_duplicates import (
    held_counts,
    near_accepted_dev,
    near_dev,
    refuse_while_searching,
)
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects import audit
from annotator.projects.access import member_for
from annotator.projects.attributes import code_attributes
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.web.files import store
from annotator.web.transactions import one_moment
from annotator.workflow.batches.near_gold import AT_ONCE
from annotator.workflow.visibility import kept_blind, reveal, withheld
from extraction.chunks import chunks
from extraction.formats import WRITERS, writer_for
from extraction.formats.base import json_lines
from extraction.formats.losses import describe
from extraction.formats.preparing.passages import unite
from extraction.records import dump_record

SCOPES = ("accepted", "all", "gold")
NOT_ACCEPTED = _("Selected documents that are not accepted, left out; export everything to get them")


def whole_records(
    project: Project,
    documents: QuerySet[Document],
    lost: Counter[str],
    *,
    everything: bool = False,
    near_dev: Set[int] = frozenset(),
    withheld: Set[int] = frozenset(),
) -> Iterator[Record]:
    """Read records, marking those in `near_dev`. Passages become their document once all are here and accepted.

    Other passages wait, unless `everything` is wanted.
    """
    whole = _joined(
        records(project, documents, with_authors=everything, withheld=withheld), lost, everything, near_dev
    )
    return map(_with_categories, whole) if label_set(project).categories else whole


def _with_categories(record: Record) -> Record:
    """In a project that has categories, a program can count on the field."""
    for answer in (record, *record.get("annotations", ())):
        answer.setdefault("categories", [])
    return record


def _with_wordings(record: Record) -> Record:
    for answer in (record, *record.get("annotations", ())):
        for entity in answer["entities"]:
            entity["text"] = record["text"][entity["start"] : entity["end"]]
    return record


def without_machine_work(documents: QuerySet[Document], lost: Counter[str]) -> QuerySet[Document]:
    """Leave out what a machine labelled, and count it."""
    lost[_("Documents labelled by a machine, left out")] += documents.filter(
        review=Document.Review.MACHINE
    ).count()
    return documents.exclude(review=Document.Review.MACHINE)


def _joined(
    rows: Iterable[tuple[int, int | None, Record]], lost: Counter[str], everything: bool, near_dev: Set[int]
) -> Iterator[Record]:
    for parent, group in groupby(rows, lambda row: row[1]):
        marked: Iterator[tuple[int, Record]] = (
            (pk, record | {"near_dev": True} if pk in near_dev and record["split"] == "pool" else record)
            for pk, _parent, record in group
        )
        if parent is None:
            yield from (record for _pk, record in marked)
            continue
        passages = dict(marked)
        parents = Document.objects.filter(pk=parent).annotate(count=Count("passages"))
        key, numeric, count = parents.values_list("key", "numeric_key", "count").get()
        if len(passages) == count and all(record["status"] == "accepted" for record in passages.values()):
            whole = unite([as_example(record) for record in passages.values()])
            whole.id = int(key) if numeric else key
            # As far from the pool as any of its passages.
            whole.split = max(
                (r["split"] for r in passages.values()), key=["pool", "dev", "near_gold", "gold"].index
            )
            whole.near_dev = whole.split == "pool" and not near_dev.isdisjoint(passages)
            yield dump_record(whole)
        elif everything:
            offsets = dict(Document.objects.filter(parent=parent).values_list("pk", "offset"))
            for pk, record in passages.items():
                yield record | {"meta": record["meta"] | {"passage_of": key, "offset": offsets[pk]}}
        else:
            lost[_("Accepted passages that wait for the rest of their document")] += len(passages)


class Export:
    """One export. Whoever makes one has checked that the reader may have this scope; a command has no reader."""

    def __init__(
        self,
        project: Project,
        scope: str = "accepted",
        format: str = "jsonl",
        selection: Selection | None = None,
        reader: Member | None = None,
        *,
        machine: bool = True,
        entity_text: bool = False,
    ) -> None:
        codes = {name for label in label_set(project).entities for name in code_attributes(label)}
        self._write, self.entity_text = writer_for(format, codes), entity_text
        self.reader = reader if scope == "all" else None  # accepted work is withheld from nobody
        self.project, self.scope, self.format = project, scope, format
        documents = (
            published(project).filter(split=Document.Split.GOLD) if scope == "gold" else visible(project)
        )
        self.lost: Counter[str] = Counter()
        self.documents = chosen = narrowed(project, documents, selection or Selection())
        if scope != "all":
            if selection and any(vars(selection).values()):
                self.lost[NOT_ACCEPTED] = chosen.exclude(status=Document.Status.ACCEPTED).count()
                # A split document is exported whole, so a passage stands for all of it.
                if (parents := chosen.filter(parent__isnull=False).values("parent")).exists():
                    chosen = documents.filter(Q(pk__in=chosen.values("pk")) | Q(parent__in=parents))
            self.documents = chosen.filter(status=Document.Status.ACCEPTED)
        if not machine:
            self.documents = without_machine_work(self.documents, self.lost)
        if scope != "gold":
            hold_near_duplicates(project)  # after new gold, that search may still be under way
            held = held_counts(project)
            self.lost[_("Copies and near-duplicates of gold documents, left out")] = held["held"]
            message = _("Documents close to the gold set, marked near_gold; do not train on them")
            self.lost[message] = held["near_gold"]

    @property
    def name(self) -> str:
        kind = "" if self.format == "jsonl" else f"-{self.format}"
        return f"{' '.join(self.project.name.split())}-{self.scope}{kind}.{WRITERS[self.format].extension}"

    @property
    def loses_nothing_more(self) -> bool:
        """Whether `lost` is complete before the first byte."""
        return (
            self.format == "jsonl"
            and not self.project.documents.filter(status=Document.Status.DIVIDED).exists()
        )

    def log(self, actor: User | None) -> None:
        """Note the export in the audit log."""
        action = "export.gold" if self.scope == "gold" else "export"
        audit.record(self.project, actor, action, scope=self.scope, format=self.format)

    def records(self) -> Generator[Record]:
        """Read the records, all as of the moment at which the first is read."""
        if self.reader:
            reveal(self.reader, self.documents)
        note_near_dev(self.project)
        with one_moment():
            self.project.refresh_from_db()
            pool = self.documents.filter(split=Document.Split.POOL, final__isnull=False)
            if self.scope != "gold":
                refuse_while_searching(self.project, AT_ONCE)
            yield from whole_records(
                self.project,
                self.documents,
                self.lost,
                everything=self.scope == "all",
                near_dev=(near_dev if self.scope == "all" else near_accepted_dev)(self.project, pool),
                withheld=withheld(self.reader, self.documents) if self.reader else set(),
            )

    def pieces(self, rows: Iterable[Record] | None = None) -> Iterator[bytes]:
        """Write the export in its format, a piece at a time."""
        rows = self.records() if rows is None else rows
        if self.format == "jsonl":
            lines = json_lines(map(_with_wordings, rows) if self.entity_text else rows)
        else:
            lines = self._write(map(as_example, rows), self.lost)
        return (b"".join(piece) for piece in chunks(lines, 2**16, len))

    def as_file(self, rows: Iterable[Record] | None = None) -> IO[bytes]:
        """Write the export to a temporary file."""
        file = tempfile.TemporaryFile()  # noqa: SIM115  # the caller closes it
        file.writelines(self.pieces(rows))
        file.seek(0)
        return file


def create_export(member: Member, scope: str, format: str, selection: Selection, **options: bool) -> Job:
    """Make the job that writes an export to a file. `options` are those of `Export`."""
    Export(member.project, scope, format, selection)  # refuses a bad filter now
    chosen = {"scope": scope, "format": format, "selection": vars(selection), "options": options}
    return jobs.create(
        project=member.project, kind="export", creator=member.user, admins_only=scope == "gold", chosen=chosen
    )


def export_file(run: JobRun) -> None:
    """Write an export job's file to the store."""
    chosen = run.params["chosen"]
    assert run.job.creator is not None
    reader = member_for(run.job.creator, run.project.pk, "lead")
    export = Export(
        run.project,
        chosen["scope"],
        chosen["format"],
        Selection(**chosen["selection"]),
        reader,
        **chosen.get("options", {}),
    )
    total, count = export.documents.count(), 0

    def counted() -> Iterator[Record]:
        nonlocal count
        with closing(export.records()) as rows:  # so that a cancelled job ends its read at once
            for count, record in enumerate(rows, 1):
                run.progress("writing", count / max(total, count))
                yield record

    with export.as_file(counted()) as file:
        name = store("exports", File(file))
    with run.finish() as result:
        export.log(run.job.creator)
        Job.objects.filter(pk=run.job.pk).update(params=run.params | {"file": name})
        result |= {"name": export.name, "documents": count, "notes": describe(export.lost)}


def check_may_download(member: Member, job: Job) -> None:
    """Refuse another person's export of unaccepted work to someone who must stay blind to a part of it."""
    if job.params["chosen"]["scope"] == "all" and job.creator_id != member.user_id:
        documents = visible(member.project)
        if documents.filter(pk__in=kept_blind(member), annotations__isnull=False).exists():
            message = _("This file has answers that you must not see yet. Make an export of your own.")
            raise Conflict("answers_withheld", message)
        reveal(member, documents)


def prepare_exports(run: JobRun) -> None:
    """Search a large import for dev's near-duplicates now, so that no export has to wait for that."""
    note_near_dev(run.project)
    with run.finish():
        pass
