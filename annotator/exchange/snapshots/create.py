"""Numbered snapshots: accepted work as a ZIP that Hugging Face `datasets` loads once it is unpacked."""

import hashlib
import tempfile
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import chain
from typing import Any

import orjson
from django.core.files import File
from django.db.models import Max, QuerySet
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.records import Record
from annotator.corpus.selectors import published
from annotator.corpus.splits.hold_out import hold_near_duplicates, note_near_dev
from annotator.corpus.splits.near_duplicates import near_dev, refuse_while_searching
from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.exchange.exports import whole_records, without_machine_work
from annotator.exchange.models import NumberedSnapshot
from annotator.exchange.outputs import CardProof
from annotator.exchange.snapshots.data_card import FILES, readme
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects import audit
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.quality.reports.summary import quality_card
from annotator.web.errors import Conflict
from annotator.web.files import store
from annotator.web.transactions import one_moment
from annotator.workflow.models import Batch, Verdict
from extraction import exact_json
from extraction.formats.base import json_lines
from extraction.formats.losses import describe
from extraction.formats.zips import zipped


def _accepted(documents: QuerySet[Document]) -> QuerySet[Document]:
    return documents.filter(status=Document.Status.ACCEPTED)


def _nothing() -> Conflict:
    return Conflict("nothing_accepted", _("There is no accepted work to freeze yet."))


def _proofs(project: Project) -> Iterator[CardProof]:
    passed = Verdict.objects.filter(
        batch__project=project, batch__kind=Batch.Kind.MACHINE, batch__state=Batch.State.ACCEPTED
    )
    for verdict in passed.select_related("batch").order_by("batch"):
        batch, check = verdict.batch, verdict.counts["spot_check"]
        yield {
            "batch": batch.number,
            "checked": check["checked"],
            "upper_bound": check["upper_bound"],
            "max_error": batch.max_error_rate,
        }


def create_snapshot(member: Member, *, note: str = "", machine: bool = True) -> Job:
    """Make the job that freezes the accepted work, with or without what a machine labelled."""
    if not _accepted(published(member.project)).exclude(split=Document.Split.GOLD).exists():
        raise _nothing()
    return jobs.create(
        project=member.project, kind="snapshot", creator=member.user, note=note, machine=machine
    )


def _text(value: dict[str, Any]) -> str:
    return exact_json.dumps(value, sort_keys=True).decode()


def _uniform(record: Record) -> Record:
    """With the same fields and types in every row, as Arrow needs: free-form objects become JSON in a string."""
    return {
        "id": str(record["id"]),
        "text": record["text"],
        "meta": _text(record["meta"]),
        "split": record["split"],
        "review": record.get("review", ""),
        "entities": [
            {name: e[name] for name in ("start", "end", "label")}
            | {"source": e.get("source", ""), "attributes": _text(e.get("attributes", {}))}
            for e in record["entities"]
        ],
        "relations": [{name: r[name] for name in ("head", "tail", "label")} for r in record["relations"]],
        "unknown_labels": record.get("unknown_labels", []),
    } | ({"categories": record["categories"]} if "categories" in record else {})


class _Freezer:
    def __init__(self, run: JobRun, number: int) -> None:
        self.run, self.project, self.number = run, run.project, number
        self.total = _accepted(published(self.project)).count()
        self.machine = run.params.get("machine", True)
        self.has_machine = False  # then every row has the column `model`
        self.lost: Counter[str] = Counter()
        self.counts: dict[str, Counter[str]] = defaultdict(Counter)
        self.checksums: dict[str, str] = {}
        self.card: dict[str, Any] = {}

    def _rows(self, split: str, documents: QuerySet[Document]) -> Iterator[Record]:
        counts = self.counts
        if not self.machine:
            documents = without_machine_work(documents, self.lost)
        # A model that learned from these would flatter itself on dev.jsonl.
        close = near_dev(self.project, documents) if split == "train" else set()
        imported = documents.filter(final__purpose="import").values_list("pk", flat=True)
        counts["imported"][split] = sum(pk not in close for pk in imported.iterator())
        for record in whole_records(self.project, documents, self.lost, near_dev=close):
            if "near_dev" in record:
                self.lost[_("Documents left out, as they are nearly the same as one in the dev set")] += 1
                continue
            counts["documents"][split] += 1
            counts["characters"][split] += len(record["text"])
            counts["review"][record.get("review") or "none"] += 1
            counts["entities"].update(entity["label"] for entity in record["entities"])
            counts["relations"].update(relation["label"] for relation in record["relations"])
            counts["categories"].update(record.get("categories", ()))
            self.run.progress("writing", min(counts["documents"].total() / max(self.total, 1), 1))
            model = str(record.get("model", ""))
            counts["models"].update([model] if model else ())
            yield _uniform(record) | ({"model": model} if self.has_machine else {})

    def _summed(self, name: str, pieces: Iterator[bytes]) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for piece in pieces:
            digest.update(piece)
            yield piece
        self.checksums[name] = digest.hexdigest()

    def _labels(self) -> list[dict[str, Any]]:
        labels = label_set(self.project)
        return [
            {
                "id": label.pk,
                "name": label.name,
                "kind": label.kind,
                "description": label.description,
                "count": self.counts[part][label.name],
            }
            for part, some in (
                ("entities", labels.entities),
                ("relations", labels.relations),
                ("categories", labels.categories),
            )
            for label in some
        ]

    def _card(self, project: Project) -> dict[str, Any]:
        counts = self.counts
        return {
            "project": project.name,
            "description": project.description,
            "mode": project.mode,
            "number": self.number,
            "note": self.run.params["note"],
            "created": timezone.now().isoformat(timespec="seconds"),
            "documents": {split: counts["documents"][split] for split in FILES},
            **{part: counts[part].total() for part in ("characters", "entities", "relations", "imported")},
            **({"categories": counts["categories"].total()} if label_set(project).categories else {}),
            "review": dict(counts["review"]),
            **({"models": dict(counts["models"])} if self.has_machine else {}),
            **({"proofs": list(_proofs(project))} if self.has_machine else {}),
            "labels": self._labels(),
            "quality": quality_card(project),
            "notes": describe(self.lost),
            "checksums": dict(self.checksums),
        }

    def files(self) -> Iterator[tuple[str, Iterator[bytes]]]:
        by_machine = _accepted(published(self.project)).filter(review=Document.Review.MACHINE)
        train = learnable(self.project)
        if by_machine.exists():
            # No retrain reads machine work, but a dataset holds it. `_rows` leaves out what is close to dev.
            train |= by_machine.filter(split=Document.Split.POOL)
            self.has_machine = self.machine
        for split, documents in (("train", train), ("dev", dev_set(self.project))):
            lines = json_lines(self._rows(split, _accepted(documents)))
            if first := next(lines, None):  # `datasets` refuses an empty file
                yield FILES[split], self._summed(FILES[split], chain([first], lines))
        if not self.checksums:
            raise _nothing()
        self.card = self._card(self.project)
        yield "README.md", self._summed("README.md", iter([readme(self.card).encode()]))
        yield (
            "card.json",
            self._summed("card.json", iter([orjson.dumps(self.card, option=orjson.OPT_INDENT_2)])),
        )
        yield "SHA256SUMS", (f"{digest}  {name}\n".encode() for name, digest in self.checksums.items())


def freeze(run: JobRun) -> None:
    """Write the accepted work and its data card as the next numbered snapshot."""
    project = run.project
    # One job of a kind runs in a project at a time, so no other can take this number.
    freezer = _Freezer(run, (project.numbered_snapshots.aggregate(last=Max("number"))["last"] or 0) + 1)
    hold_near_duplicates(project)
    note_near_dev(project)
    with tempfile.TemporaryFile() as file:
        with one_moment():
            project.refresh_from_db()
            refuse_while_searching(project)
            file.writelines(zipped(freezer.files()))
        file.seek(0)
        digest = hashlib.file_digest(file, "sha256").hexdigest()
        name = store("snapshots", File(file))
    with run.finish() as result:
        NumberedSnapshot.objects.create(
            project=project,
            number=freezer.number,
            file=name,
            sha256=digest,
            card=freezer.card,
            creator=run.job.creator,
        )
        result |= {"number": freezer.number, "sha256": digest}
        audit.record(project, run.job.creator, "snapshot.frozen", **result)
