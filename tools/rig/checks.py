"""What must hold at the end, whatever happened. Each check yields what it finds wrong."""

import json
import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from tools.rig.cluster import Backup, Cluster
from tools.rig.crowd import OPEN, Crowd

# A job that three faults have hit gives up, and says why.
_GAVE_UP = {"worker_lost", "disk_full", "database_unavailable", "trainer_died"}


def submits(crowd: Crowd, backup: Backup) -> Iterator[str]:
    names = {user["id"]: user["username"] for user in backup.rows("accounts.User")}
    revisions = [row for row in backup.rows("corpus.Annotation") if row["author_id"]]
    stored = Counter((names[row["author_id"]], row["document_id"], row["purpose"]) for row in revisions)
    told = Counter((name, document, purpose) for name, _task, document, purpose in crowd.acknowledged)
    yield from (f"an acknowledged submit is lost: {key}" for key in told - stored)
    yield from (f"a submit is stored once too often: {key}" for key in stored - told)
    yield from (
        f"revision {row['id']} is not whole" for row in revisions if len(json.loads(row["entities"])) != 2
    )
    if not told:
        yield "nobody submitted anything"


def imports(crowd: Crowd, backup: Backup) -> Iterator[str]:
    published = {row["id"]: row["name"] for row in backup.rows("corpus.Import") if row["published"]}
    shown = Counter(row["origin_id"] for row in backup.rows("corpus.Document"))
    for pk, name in published.items():
        if name != "data.jsonl" and shown[pk] != crowd.import_size:
            yield f"import {name} shows {shown[pk]} documents"
    done = [job for job in backup.rows("jobs.Job") if (job["kind"], job["state"]) == ("import", "done")]
    if sorted(json.loads(job["result"])["import"] for job in done) != sorted(published):
        yield "the imports that show are not those whose jobs are done"


def jobs(backup: Backup) -> Iterator[str]:
    entries = (
        json.loads(row["details"])
        for row in backup.rows("projects.AuditEntry")
        if row["action"] == "job.finished"
    )
    yield from (
        f"job {job} ended {n} times" for job, n in Counter(e["job"] for e in entries).items() if n > 1
    )
    for job in backup.rows("jobs.Job"):
        if job["state"] in OPEN:
            yield f"job {job['id']} ({job['kind']}) hangs"
        elif job["state"] == "failed" and (code := json.loads(job["error"])["code"]) not in _GAVE_UP:
            yield f"job {job['id']} ({job['kind']}) failed with {code}"


def models(site: Cluster, crowd: Crowd, backup: Backup) -> Iterator[str]:
    from extraction.models.tagger import Tagger

    versions = backup.rows("learning.ModelVersion")
    done = [
        job["id"] for job in backup.rows("jobs.Job") if (job["kind"], job["state"]) == ("retrain", "done")
    ]
    if not done or sorted(version["job_id"] for version in versions) != done:
        yield "the model versions are not one for each finished retrain"
    for version in versions:
        folder = f"files/{version['folder']}"
        backup.extractall(
            site.folder / "taken", [name for name in backup.namelist() if name.startswith(folder)]
        )
        try:
            Tagger.load(site.folder / "taken" / folder).predict(["青禾位于合肥"])
        except Exception as error:
            yield f"model {version['number']} is not whole: {error!r}"
    serving = [version["number"] for version in versions if version["serving"]]
    for api in crowd.clients["admin"] if serving else ():
        if [api.post(f"{crowd.root}predict/", {"texts": ["青禾位于合肥"]})["model"]] != serving:
            yield "a web server does not predict with the serving model"


def logs(site: Cluster) -> Iterator[str]:
    for process in [*site.webs, *site.workers]:
        if re.search(f"青禾|qd_|{site.environment['QUANDIAN_SECRET_KEY']}", process.log.read_text()):
            yield f"{process.log.name} holds a text or a secret"


def verdict(site: Cluster, crowd: Crowd) -> dict[str, Any]:
    with site.backup() as backup:
        problems = [*crowd.problems, *submits(crowd, backup), *imports(crowd, backup), *jobs(backup)]
        problems += [*models(site, crowd, backup), *logs(site)]
        ended = Counter(f"{job['kind']} {job['state']}" for job in backup.rows("jobs.Job"))
    return {
        "data folders": len(site.homes),
        "submits": Counter(purpose for *_key, purpose in crowd.acknowledged),
        "jobs": dict(sorted(ended.items())),
        "failed requests": crowd.errors,
        "problems": problems,
    }
