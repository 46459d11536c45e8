"""Exports: a scope's documents, long ones whole again, in any format."""

import tempfile
from collections import Counter
from collections.abc import Iterable, Iterator, Set
from itertools import groupby
from typing import IO

from django.core.files import File
from django.db.models import Count, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.corpus.records import Record, as_example, records
from annotator.corpus.search.selection import Selection, narrowed
from annotator.corpus.selectors import published, visible
from annotator.corpus.splits.near_duplicates import held_counts, hold_near_duplicates
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects import audit
from annotator.projects.models import Project
from annotator.web.files import store
from extraction.chunks import chunks
from extraction.formats import WRITERS, writer_for
from extraction.formats.base import json_lines
from extraction.formats.losses import describe
from extraction.formats.passages import unite
from extraction.records import dump_record

SCOPES = ("accepted", "all", "gold")
_NEAR_DEV = _("Documents left out, as they are nearly the same as one in the dev set")


def whole_records(
    project: Project,
    documents: QuerySet[Document],
    lost: Counter[str],
    *,
    everything: bool = False,
    near_dev: Set[int] = frozenset(),
) -> Iterator[Record]:
    """Passages become their document once all are here and accepted. Others wait, unless `everything` is wanted."""
    for parent, group in groupby(records(project, documents, with_authors=everything), lambda row: row[1]):
        if parent is None:
            for pk, _parent, record in group:
                if pk in near_dev:
                    lost[_NEAR_DEV] += 1
                else:
                    yield record
            continue
        passages = {pk: record for pk, _parent, record in group}
        if not near_dev.isdisjoint(passages):
            lost[_NEAR_DEV] += 1
            continue
        key, numeric, count = (
            Document.objects.filter(pk=parent)
            .annotate(count=Count("passages"))
            .values_list("key", "numeric_key", "count")
            .get()
        )
        if len(passages) == count and all(record["status"] == "accepted" for record in passages.values()):
            whole = unite([as_example(record) for record in passages.values()])
            whole.id = int(key) if numeric else key
            # As far from the pool as any of its passages.
            whole.split = max(
                (r["split"] for r in passages.values()), key=["pool", "dev", "near_gold", "gold"].index
            )
            yield dump_record(whole)
        elif everything:
            offsets = dict(Document.objects.filter(parent=parent).values_list("pk", "offset"))
            for pk, record in passages.items():
                yield record | {"meta": record["meta"] | {"passage_of": key, "offset": offsets[pk]}}
        else:
            lost[_("Accepted passages that wait for the rest of their document")] += len(passages)


class Export:
    """Whoever makes one has checked that the actor may have this scope."""

    def __init__(
        self,
        project: Project,
        scope: str = "accepted",
        format: str = "jsonl",
        selection: Selection | None = None,
    ) -> None:
        self.project, self.scope, self.format, self._write = project, scope, format, writer_for(format)
        documents = (
            published(project).filter(split=Document.Split.GOLD) if scope == "gold" else visible(project)
        )
        if scope != "all":
            documents = documents.filter(status=Document.Status.ACCEPTED)
        self.documents = narrowed(project, documents, selection or Selection())
        self.lost: Counter[str] = Counter()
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
        action = "export.gold" if self.scope == "gold" else "export"
        audit.record(self.project, actor, action, scope=self.scope, format=self.format)

    def records(self) -> Iterator[Record]:
        return whole_records(self.project, self.documents, self.lost, everything=self.scope == "all")

    def pieces(self, rows: Iterable[Record] | None = None) -> Iterator[bytes]:
        rows = self.records() if rows is None else rows
        lines = json_lines(rows) if self.format == "jsonl" else self._write(map(as_example, rows), self.lost)
        return (b"".join(piece) for piece in chunks(lines, 2**16, len))

    def as_file(self, rows: Iterable[Record] | None = None) -> IO[bytes]:
        file = tempfile.TemporaryFile()  # noqa: SIM115  # the caller closes it
        file.writelines(self.pieces(rows))
        file.seek(0)
        return file


def create_export(project: Project, creator: User, scope: str, format: str, selection: Selection) -> Job:
    Export(project, scope, format, selection)  # refuses a bad filter now
    chosen = {"scope": scope, "format": format, "selection": vars(selection)}
    return jobs.create(
        project=project, kind="export", creator=creator, admins_only=scope == "gold", chosen=chosen
    )


def export_file(run: JobRun) -> None:
    chosen = run.params["chosen"]
    export = Export(run.project, chosen["scope"], chosen["format"], Selection(**chosen["selection"]))
    total, count = export.documents.count(), 0

    def counted() -> Iterator[Record]:
        nonlocal count
        for count, record in enumerate(export.records(), 1):
            run.progress("writing", count / max(total, count))
            yield record

    with export.as_file(counted()) as file:
        name = store("exports", File(file))
    with run.finish() as result:
        export.log(run.job.creator)
        Job.objects.filter(pk=run.job.pk).update(params=run.params | {"file": name})
        result |= {"name": export.name, "documents": count, "notes": describe(export.lost)}
