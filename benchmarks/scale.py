"""The annotator's loop in a project of 10,000 documents and in one of a million, and every page of the latter.

Run it under tools/with-services. It builds only the projects that the database lacks, so with a DATABASE_URL
of your own a second run is quick. A tenth of each project is accepted work, of which a tenth has a second opinion.
"""

import argparse
import json
import re
import tempfile
import time
from collections import deque
from contextlib import closing
from functools import partial
from html import unescape
from pathlib import Path
from typing import Any

import psutil

from benchmarks import DATA
from benchmarks.serving import BATCH, Meter, Quandian, harness, in_turns, labels_of, quandian, report
from tools.live import Site, wait_for

API_ROUTES = ("", "queue/", "work/", "guideline/", "documents/?q=北京", "documents/?q=饕餮", "batches/")
FILTERS = ("q=北京", "q=饕餮", "status=submitted", "label=game", "annotator=user1", "meta=a%3Db")


def add_history(project_id: int, count: int) -> None:
    """Accepted batches, written straight into the tables with the suggestions as everyone's answers."""
    from django.db import transaction
    from django.db.models import OuterRef, Subquery

    from annotator.corpus.models import Annotation, Document
    from annotator.projects.labels import label_set
    from annotator.projects.models import Project
    from annotator.web.rows import insert_rows, refresh_statistics
    from annotator.workflow.batches.gates import round_counts
    from annotator.workflow.models import Task
    from extraction.chunks import chunks

    project = Project.objects.get(pk=project_id)
    people = list(project.members.filter(role="annotator").values_list("user", flat=True))
    covered = json.dumps(label_set(project).covered())
    suggested = project.documents.order_by("id").values_list("id", "suggestions__entities")[:count]
    for part in chunks(list(suggested), 2000):
        with transaction.atomic():
            batch = project.batches.create(
                number=project.batches.count() + 1,
                kind="regular",
                size=len(part),
                settings={},
                state="accepted",
            )
            insert_rows(
                Annotation,
                ("document_id", "author_id", "purpose", "entities", "covered", "seconds"),
                (
                    (pk, people[(pk + second) % len(people)], "label", json.dumps(rows), covered, 5.0)
                    for pk, entities in part
                    for second in range(1 + (pk % 10 == 0))
                    for rows in [(entities or [])[second:]]
                ),
            )
            ids = (part[0][0], part[-1][0])
            made = Annotation.objects.filter(document__id__range=ids).order_by("id")
            rows = list(made.values_list("document", "author", "id"))
            insert_rows(
                Task,
                ("project_id", "batch_id", "state", "document_id", "holder_id", "annotation_id", "second"),
                (
                    (project_id, batch.pk, "done", *row, at > 0 and rows[at - 1][0] == row[0])
                    for at, row in enumerate(rows)
                ),
            )
            first = Annotation.objects.filter(document=OuterRef("pk")).order_by("id").values("id")[:1]
            refresh_statistics(Annotation)
            Document.objects.filter(id__range=ids).update(
                final=Subquery(first), status="accepted", review="batch"
            )
            batch.verdicts.create(round=1, failed=[], counts=round_counts(batch))
    refresh_statistics(Document, Annotation, Task)


def project_of(site: Site, size: int) -> Quandian:
    from annotator.projects.models import Project

    owner = Quandian(site.url, 0)
    if found := Project.objects.filter(name=str(size)).first():
        owner.project = found.pk
        return owner
    documents = harness.load_docs(DATA / "cluener/train.json", size)
    owner.setup_project(labels_of(documents))
    report(step="import", documents=size, seconds=harness.timed(owner.import_docs, documents)[0])
    add_history(owner.project, size // 10)
    report(step="batch", documents=size, seconds=harness.timed(owner.open_batch, min(BATCH, size))[0])
    Project.objects.filter(pk=owner.project).update(name=str(size))
    return owner


def drawn(user: Quandian, path: str) -> Any:
    """A page that became a job, once it is there."""
    time.sleep(0.4)
    reply = user.call("GET", path)
    return reply.status_code != 202 and reply


def crawl(meter: Meter, user: Quandian) -> None:
    """One page of each kind that links lead to; the second visit of each is timed."""
    home = f"/projects/{user.project}/"
    starts = ["/", home, *(user.base + route for route in API_ROUTES)]
    waiting = deque([*starts, *(f"{home}documents/?{query}" for query in FILTERS)])
    kinds = {"/", "/projects//"}
    while waiting:
        path = waiting.popleft()
        if not user.http.get(user.url + path, timeout=harness.LIMIT).ok:
            continue  # not for this role, or not for GET
        seconds, cpu, reply = meter(user.call, "GET", path)
        job = harness.timed(wait_for, partial(drawn, user, path)) if reply.status_code == 202 else None
        report(step="page", user=user.user, path=path, seconds=seconds, cpu=cpu, job_s=job and job[0])
        reply = job[1] if job else reply
        for link in map(unescape, re.findall(r'(?:href|hx-get)="(/[^"#]*)', reply.text)):
            kind = re.sub(r"\d+|(?<==)[^&]*|&of=.*", "", link)
            elsewhere = re.match(r"/projects/\d", link) and not link.startswith(home)
            if not (elsewhere or re.search("^/static|/export|/download", link) or kind in kinds):
                kinds.add(kind)
                waiting.append(link)


def under_retrain(user: Quandian) -> None:
    """The trainer that a retrain starts, stopped and continued in turns so that both figures meet the same load."""
    from annotator.learning.training.trainer import events_of

    times: dict[bool, list[float]] = {False: [], True: []}
    with tempfile.TemporaryDirectory() as folder:
        events = events_of("train", [str(DATA / "cluener/train.json"), "--out", str(Path(folder, "model"))])
        with closing(events):
            stage = next(event["stage"] for event in events if event.get("progress"))
            trainer = next(each for each in psutil.Process().children() if "train" in each.cmdline())
            before = sum(trainer.cpu_times()[:2])
            for training in (True, False) * 5:
                trainer.resume() if training else trainer.suspend()
                times[training] += harness.annotate(user, 100, 10)[0]
            used = sum(trainer.cpu_times()[:2]) - before
    report(step="trainer", stage=stage, cores=used / sum(times[True]))
    for training, taken in times.items():
        report(step="retrain", training=training, **harness.percentiles(taken))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="*", default=["loop", "pages"], help="loop, pages, retrain")
    parser.add_argument("--documents", type=int, default=1_000_000)
    args = parser.parse_args()
    with quandian() as site:
        meter = Meter(site.process.pid)
        owners = {size: project_of(site, size) for size in (10_000, args.documents)}
        users: dict[int, Any] = {size: Quandian(site.url, 1, each.project) for size, each in owners.items()}
        if "loop" in args.steps:
            in_turns({f"{size} documents": (meter, user) for size, user in users.items()})
        if "pages" in args.steps:
            crawl(meter, owners[args.documents])
            crawl(meter, users[args.documents])
        if "retrain" in args.steps:
            under_retrain(users[args.documents])


if __name__ == "__main__":
    main()
