import errno
import json
import logging
import os
import time
from datetime import timedelta

import pytest
from django.core.files.base import ContentFile
from django.core.management import CommandError, call_command
from django.db import OperationalError
from django.utils import timezone
from prometheus_client.parser import text_string_to_metric_families

from annotator.corpus.models import Snapshot
from annotator.corpus.splits.model_input import take_snapshot
from annotator.exchange.imports import pipeline
from annotator.jobs import runner, services
from annotator.jobs.models import Job
from annotator.jobs.outputs import NoResult
from annotator.jobs.registry import KINDS, JobKind
from annotator.operations import retention
from annotator.operations.backups.stored_files import stored_files
from annotator.projects.models import Project
from annotator.site import views
from annotator.site.logs import JsonFormatter
from annotator.web.files import local_path, store, store_folder
from tests.cast import records, run_queued_jobs

SECRET = "病人张三"


def age(path, days):
    os.utime(path, (time.time() - days * 86400,) * 2)


def failing(error):
    def fail(*arguments, **options):
        raise error

    return fail


def test_status_and_metrics_show_queues_and_missing_workers(solo):
    services.create(project=solo.project, kind="retrain")
    Job.objects.update(created=timezone.now() - timedelta(minutes=2))
    services.sign_of_life("default@here:1", "default")
    page = solo.client.get("/status/").text
    assert ("queue training" in page, "queue default" in page, "quandian tick" in page) == (True, False, True)
    assert "quandian worker" in solo.client.get(f"/projects/{solo.project.pk}/").text
    text = solo.api.get("/api/v1/metrics/", HTTP_ACCEPT="text/plain").text
    values = {
        (s.name, *s.labels.values()): s.value for f in text_string_to_metric_families(text) for s in f.samples
    }
    assert [values["quandian_queue_workers", name] for name in ("default", "training")] == [1, 0]
    assert values["quandian_queue_wait_seconds", "training"] >= 120
    assert values["quandian_disk_bytes", "database"] > 0
    with pytest.raises(CommandError):
        call_command("alive", "tick")
    services.sign_of_life("tick", "tick")
    call_command("alive", "tick")


def test_admins_read_roles_settings_verdicts_exports_and_gold_uses(team):
    team.admin.call("patch", "", {"settings": {"lease_minutes": 5}})
    team.lead.upload(records(2))
    team.lead.post("batches/", {"size": 2})
    team.a.work(), team.b.work(), team.lead.work()
    team.lead.export(), team.admin.export("gold")
    log = {(entry["action"], entry["actor"]) for entry in team.admin.get("audit/")["results"]}
    assert {("member.set", "admin"), ("project.changed", "admin"), ("batch.accepted", None)} <= log
    assert {actor for action, actor in log if "export" in action} == {"lead", "admin"}
    assert len(team.admin.get("audit/?action=export.gold")["results"]) == 1
    assert "holds a task: 5" in team.admin.client.get("/audit/?action=project.changed").text


@pytest.mark.parametrize("logger", ["annotator.jobs", "django.request", "celery.app.trace", "pypdf"])
def test_a_log_line_holds_no_text_and_no_secret(logger):
    try:
        try:
            raise OSError(errno.ENOSPC, SECRET)
        except OSError as cause:
            raise KeyError(SECRET) from cause
    except KeyError as error:
        raised = (KeyError, error, error.__traceback__)
    quoted = {"annotator.jobs": ("redis://:pw1@h qd_pw2 /password/pw3 %s", (7,)), "pypdf": (SECRET, ())}
    line = JsonFormatter().format(
        logging.LogRecord(logger, 40, "", 1, *quoted.get(logger, ("%s", (SECRET,))), raised)
    )
    assert (SECRET in line, "pw" in json.loads(line)["message"]) == (False, False)
    assert [(e["type"], e["code"]) for e in json.loads(line)["errors"]] == [
        ("KeyError", None),
        ("OSError", 28),
    ]


def test_an_outage_is_a_503_that_names_its_cause(solo, monkeypatch):
    monkeypatch.setattr(pipeline, "store", failing(OSError(errno.ENOSPC, "full")))
    file = ContentFile(b"x", "a.txt")
    assert solo.post("imports/", {"file": file}, format="multipart", status=503)["code"] == "disk_full"
    monkeypatch.setattr(views, "memberships", failing(OperationalError()))
    assert solo.client.get("/").status_code == 503


@pytest.mark.django_db(transaction=True)
def test_a_job_that_meets_an_outage_is_tried_again(solo, monkeypatch):
    monkeypatch.setattr(runner.time, "sleep", lambda seconds: None)
    monkeypatch.setitem(
        KINDS, "test", JobKind("Test", failing(OSError(errno.ENOSPC, "full")), NoResult, {}, "")
    )
    services.create(project=solo.project, kind="test")
    run_queued_jobs()
    job = Job.objects.get()
    assert (job.attempt, job.state, job.error["code"]) == (services.MAX_ATTEMPTS, "failed", "disk_full")


def test_only_old_files_that_no_row_names_are_pruned(solo, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path
    Project.objects.update(created=timezone.now() - timedelta(days=9))
    named = take_snapshot(solo.project).file
    orphan, upload, young = (
        store(folder, ContentFile(b"x")) for folder in ("models/half", "uploads", "exports")
    )
    for name in (named, orphan, upload):
        age(local_path(name), 3)
    Snapshot.objects.update(file="snapshots/of-another-database")
    retention.prune_files()
    assert set(stored_files()) == {named, orphan, young}
    Snapshot.objects.update(file=named)
    retention.prune_files()
    assert set(stored_files()) == {named, young}


def test_files_that_are_not_local_are_cached_and_pruned(db, settings, tmp_path):
    settings.HOME = tmp_path
    settings.STORAGES = settings.STORAGES | {
        "default": {"BACKEND": "django.core.files.storage.InMemoryStorage"}
    }
    (tmp_path / "model").mkdir()
    (tmp_path / "model/weights").write_bytes(b"w")
    (tmp_path / "training/99").mkdir(parents=True)
    old, used = (local_path(store_folder("models", tmp_path / "model")) for _ in range(2))
    age(old, 8), age(used, 8)
    local_path(f"models/{used.name}")
    retention.prune_here()
    assert (old.exists(), (used / "weights").read_bytes(), (tmp_path / "training/99").exists()) == (
        False,
        b"w",
        False,
    )


def test_an_encoder_is_copied_out_whole(tiny_encoder, tmp_path):
    call_command("encoder", str(tiny_encoder), out=tmp_path / "out")
    assert {p.name for p in (tmp_path / "out").iterdir()} == {p.name for p in tiny_encoder.iterdir()}
