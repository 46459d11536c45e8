"""A site of any size for benchmarks/pages.py and the tests of query counts, written straight into the tables.

Half of its documents are accepted, with second opinions and a spot check that found errors. Each open batch is
one annotator's: most are half labelled, and every fifth waits for its spot check.
"""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import cycle
from typing import Any

from django.db.models import OuterRef, Subquery
from django.urls import URLResolver, get_resolver

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.index import index_documents
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.projects.services import create_project
from annotator.web.rows import insert_rows, next_ids
from annotator.workflow.batches.gates import round_counts
from annotator.workflow.models import Batch, Correction, Task

SENTENCE, WORDING = "青禾公司位于合肥城。", "青禾公司"
BATCH_SIZE = 20
QUERIES = {
    "documents/": ["", "q=合肥", "sort=-entities", "sort=annotator", "sort=batch", f"mention={WORDING}"],
    "wording/": [f"wording={WORDING}"],
    "concordance/": [f"wording={WORDING}"],
    "odds/": ["size=200"],
}


@dataclass(frozen=True)
class Size:
    documents: int = 1000  # beside those of the open batches
    length: int = 40  # characters
    members: int = 10
    batches: int = 30  # open
    labels: int = 10
    projects: int = 50


class _Builder:
    def __init__(self, project: Project, checker: User) -> None:
        self.project, self.checker = project, checker
        self.labels = label_set(project).covered()
        self.origin = project.imports.create(name="sample.jsonl", published=True)

    def documents(self, count: int, length: int, status: str) -> list[int]:
        ids = next_ids(Document, count)
        texts = [SENTENCE * (length // len(SENTENCE)) + str(pk) for pk in ids]
        insert_rows(
            Document,
            ("id", "project_id", "origin_id", "key", "text", "fingerprint", "meta", "status"),
            (
                (
                    pk,
                    self.project.pk,
                    self.origin.pk,
                    f"n-{pk}",
                    text,
                    pk,
                    json.dumps({"source": pk % 7}),
                    status,
                )
                for pk, text in zip(ids, texts, strict=True)
            ),
        )
        index_documents(self.origin, ids, texts)
        return ids

    def entities(self, document: int, length: int) -> list[dict[str, int]]:
        labels = cycle(self.labels[document % len(self.labels) :] + self.labels)
        starts = range(0, length - len(SENTENCE) + 1, len(SENTENCE))
        return [{"start": start, "end": start + len(WORDING), "label": next(labels)} for start in starts]

    def batch(self, size: int, state: str) -> Batch:
        number = self.project.batches.count() + 1
        return self.project.batches.create(number=number, kind="regular", size=size, settings={}, state=state)

    def work(self, batch: Batch, jobs: Sequence[tuple[int, User]], length: int, **kind: Any) -> list[Task]:
        """Store done tasks. A second opinion lacks the first entity."""
        revisions = Annotation.objects.bulk_create(
            Annotation(
                document_id=pk,
                author=author,
                purpose=kind.get("purpose", "label"),
                entities=self.entities(pk, length)[kind.get("second", 0) :],
                covered=self.labels,
                seconds=5,
            )
            for pk, author in jobs
        )
        shared = {"project": self.project, "batch": batch, "state": "done"} | kind
        return Task.objects.bulk_create(
            Task(document_id=each.document_id, holder=each.author, annotation=each, **shared)
            for each in revisions
        )

    def accepted_batch(self, count: int, length: int, annotators: Sequence[User]) -> Batch:
        ids, batch = self.documents(count, length, "accepted"), self.batch(count, "accepted")
        firsts = self.work(batch, list(zip(ids, cycle(annotators))), length)
        others = [
            (pk, annotators[(at + 1 + at // 100 % (len(annotators) - 1)) % len(annotators)])
            for at, pk in enumerate(ids)
        ]
        self.work(batch, others[::11], length, second=True, blind=True)
        sample, counts = firsts[1::7], {"entities": length // len(SENTENCE), "relations": 0}
        jobs = [(task.document_id, self.checker) for task in sample]
        checks = self.work(batch, jobs, length, purpose="check", counts=counts)
        for check, first in zip(checks, sample, strict=True):
            check.based_on = first.annotation
        Task.objects.bulk_update(checks, ["based_on"])
        Correction.objects.bulk_create(
            Correction(task=check, author=first.holder, kind="missed", after=[entity])
            for check, first in zip(checks, sample, strict=True)
            for entity in self.entities(check.document_id, length)[::25]
        )
        batch.verdicts.create(round=1, failed=[], counts=round_counts(batch))
        return batch

    def open_batch(self, author: User, *, checking: bool) -> Batch:
        done, batch = (
            BATCH_SIZE if checking else BATCH_SIZE // 2,
            self.batch(BATCH_SIZE, "checking" if checking else "labelling"),
        )
        firsts = self.work(batch, [(pk, author) for pk in self.documents(done, 40, "submitted")], 40)
        tasks = [
            Task(document_id=pk, assignee=author) for pk in self.documents(BATCH_SIZE - done, 40, "queued")
        ]
        for first in firsts[:2]:
            kind: dict[str, Any] = {"second": True, "blind": True, "priority": Task.Priority.SECOND_OPINION}
            if checking:
                kind = {"purpose": "check", "based_on": first.annotation, "priority": Task.Priority.FINISHING}
            tasks.append(Task(document_id=first.document_id, **kind))
        for task in tasks:
            task.project, task.batch = self.project, batch
        Task.objects.bulk_create(tasks)
        return batch


def build(size: Size) -> tuple[dict[str, User], dict[str, int]]:
    """Make the site. Returns a person of each role, and the ids that routes take."""
    admin = User.objects.create(username="admin", is_superuser=True)
    Project.objects.bulk_create(Project(name=f"other {n}", mode="team") for n in range(size.projects - 1))
    labels = [f"L{n}" for n in range(size.labels)]
    project = create_project(
        name="sample", mode="team", creator=admin, labels=labels, settings={"pilot_required": False}
    )
    checker, *annotators = User.objects.bulk_create(
        User(username=f"user{n}") for n in range(size.members - 1)
    )
    Member.objects.bulk_create(
        Member(project=project, user=user, role="checker" if user == checker else "annotator")
        for user in [checker, *annotators]
    )
    builder = _Builder(project, checker)
    builder.accepted_batch(size.documents // 2, size.length, annotators)
    builder.documents(size.documents // 2, size.length, "unlabelled")
    batches = [
        builder.open_batch(annotators[at % len(annotators)], checking=at % 5 == 4)
        for at in range(size.batches)
    ]
    first = Annotation.objects.filter(document=OuterRef("pk")).order_by("id").values("id")[:1]
    project.documents.update(final=Subquery(first))
    return {"admin": admin, "annotator": annotators[0]}, {
        "project_id": project.pk,
        "batch_id": batches[0].pk,
        "document_id": project.documents.earliest("id").pk,
        "label_id": builder.labels[0],
        "task_id": project.tasks.earliest("id").pk,
    }


def _routes(patterns: Sequence[Any], prefix: str = "/") -> Iterator[str]:
    for entry in patterns:
        if isinstance(entry, URLResolver):
            yield from _routes(entry.url_patterns, prefix + str(entry.pattern))
        else:
            yield re.sub(r"<(?:\w+:)?(\w+)>", r"{\1}", prefix + str(entry.pattern))


def addresses(ids: dict[str, int]) -> dict[str, str]:
    """Give an address for every route that takes no other ids than these, by the route."""
    found = {}
    for route in _routes(get_resolver().url_patterns):
        if ids.keys() >= set(re.findall(r"{(\w+)}", route)) and not re.search("v1/schema|sign-on", route):
            queries = next((some for end, some in QUERIES.items() if route.endswith(end)), [""])
            for query in [""] if "agreement" in route else queries:
                name = f"{route.replace('projects/{project_id}', '…')}?{query}".removesuffix("?")
                found[name] = f"{route.format(**ids)}?{query}"
    return found
