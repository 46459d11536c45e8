import json
import shutil
import sqlite3
import threading
from pathlib import Path
from zipfile import ZipFile

import pytest
from django.core.files.base import ContentFile
from django.core.files.storage import default_storage
from django.core.management import CommandError, call_command
from django.db import connection
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Snapshot
from annotator.corpus.splits.model_input import take_snapshot
from annotator.jobs.models import Worker
from annotator.jobs.services import sign_of_life
from annotator.operations.backups import automatic, tables
from annotator.operations.backups.create import back_up
from annotator.operations.backups.restore import restore
from annotator.projects.models import AuditEntry, Project
from annotator.web.files import store
from extraction.errors import Refused
from tests.cast import records

pytestmark = pytest.mark.django_db(transaction=True)


@pytest.fixture(autouse=True)
def own_folder(settings, tmp_path):
    settings.HOME, settings.MEDIA_ROOT = tmp_path, tmp_path / "files"


def everything():
    models = tables.models_after(tables.applied_migrations())
    return {model._meta.label: list(model._base_manager.order_by("pk").values()) for model in models}


def test_every_row_and_file_comes_back_and_work_goes_on(solo, tmp_path):
    solo.upload([*records(4), {"text": "　𠮷\r\n\u2028\\N\t", "meta": {"n": 2**62, "x": 0.1, "no": None}}])
    solo.work(limit=2)
    name, before = take_snapshot(solo.project).file, everything()
    content = default_storage.open(name).read()
    back_up(tmp_path / "b.zip")
    solo.work(limit=1)
    newest = Annotation.objects.latest("id").pk
    default_storage.delete(name)
    with pytest.raises(CommandError, match="--replace"):
        call_command("restore", tmp_path / "b.zip")
    sign_of_life("tick", "tick")
    with pytest.raises(CommandError, match="is running"):
        call_command("restore", tmp_path / "b.zip", "--replace")
    Worker.objects.all().delete()
    _manifest, saved = restore(tmp_path / "b.zip", replace=True)
    assert (everything(), default_storage.open(name).read()) == (before, content)
    assert json.loads(ZipFile(saved).read("backup.json"))["rows"]["corpus.Annotation"] == 3
    assert solo.client.get("/").status_code == 302  # sessions have ended
    solo.work(limit=1)
    assert Annotation.objects.latest("id").pk > newest
    assert (tmp_path / "b.zip").stat().st_mode & 0o077 == 0


def test_a_backup_is_of_one_moment_and_holds_up_no_submit(solo, tmp_path, monkeypatch):
    solo.upload(records(3))
    dump = tables.dump

    def submit():
        solo.work(limit=1)
        connection.close()

    def interrupted(model):
        if model._meta.label == "corpus.Annotation":
            (thread := threading.Thread(target=submit)).start()
            thread.join(20)
        return dump(model)

    monkeypatch.setattr(tables, "dump", interrupted)
    assert (back_up(tmp_path / "b.zip")["rows"]["corpus.Annotation"], Annotation.objects.count()) == (0, 1)


def test_daily_backups_share_their_files_and_restore(solo, tmp_path, monkeypatch):
    def daily():
        return sorted((tmp_path / "backups").glob("daily-*.zip"))

    monkeypatch.setattr(automatic, "KEPT", 1)
    solo.upload(records(2))
    name, gone = take_snapshot(solo.project).file, store("models", ContentFile(b"x"))
    assert solo.get("/status/")["last_backup"] is None
    automatic.back_up_if_due(), automatic.back_up_if_due()
    (first,) = daily()
    assert "daily backup was made just now" in solo.client.get("/status/").text
    assert (tmp_path / "backups/files" / name).samefile(default_storage.path(name))
    default_storage.delete(gone)
    AuditEntry.objects.update(created=timezone.now() - automatic.EVERY)
    automatic.back_up_if_due()
    (second,) = daily()
    assert (second != first, (tmp_path / "backups/files" / gone).exists()) == (True, False)
    assert [member for member in ZipFile(second).namelist() if member.startswith("files/")] == []
    default_storage.delete(name)
    with pytest.raises(Refused, match="beside it"):
        restore(Path(shutil.copy(second, tmp_path / "files/moved.zip")), replace=True)
    restore(second, replace=True)
    assert (default_storage.exists(name), solo.project.documents.count()) == (True, 2)


def test_a_backup_without_its_files_says_so(solo, tmp_path):
    take_snapshot(solo.project)
    default_storage.delete(Snapshot.objects.get().file)
    with pytest.raises(CommandError, match="lacks 1 stored files"):
        call_command("backup", tmp_path / "b.zip")


@pytest.mark.parametrize(
    ("change", "code"),
    [
        ({"files": ["../outside"]}, "bad_backup"),
        ({"files": ["uploads/absent"]}, "bad_backup"),
        ({"rows": {"accounts.User": 7}}, "bad_backup"),
        ({"format": 99}, "newer_backup"),
        ({"migrations": [["corpus", "9999_later"]]}, "newer_backup"),
    ],
)
def test_a_bad_backup_changes_nothing(solo, tmp_path, change, code):
    store("uploads", ContentFile(b"x"))
    manifest, before = back_up(tmp_path / "b.zip"), everything()
    with ZipFile(tmp_path / "b.zip") as good, ZipFile(tmp_path / "bad.zip", "w") as bad:
        for name in good.namelist()[:-1]:
            bad.writestr(name, good.read(name))
        bad.writestr("files/../outside", "x")
        bad.writestr("backup.json", json.dumps(manifest | change))
    with pytest.raises(Refused) as refusal:
        restore(tmp_path / "bad.zip", replace=True)
    assert (refusal.value.code, everything(), (tmp_path / "outside").exists()) == (code, before, False)


def test_an_older_schema_is_copied_before_it_migrates_and_its_backup_restores(solo, tmp_path):
    last = MigrationLoader(None).graph.leaf_nodes("exchange")
    call_command("migrate", "exchange", "zero", verbosity=0)
    try:
        assert last[0] not in back_up(tmp_path / "old.zip")["migrations"]
    finally:
        call_command("migrate", verbosity=0)
    if connection.vendor == "sqlite":
        copy = sqlite3.connect(max((tmp_path / "backups").glob("before-migration-*.sqlite3")))
        assert copy.execute("SELECT name FROM projects_project").fetchall() == [("solo",)]
        assert not copy.execute("SELECT 1 FROM django_migrations WHERE app = 'exchange'").fetchall()
    else:
        copy = ZipFile(max((tmp_path / "backups").glob("before-migration-*.zip")))
        assert (
            b"solo" in copy.read("tables/projects.Project.jsonl"),
            b"exchange" in copy.read("backup.json"),
        ) == (True, False)
    User.objects.create(username="later")
    restore(tmp_path / "old.zip", replace=True)
    assert (last[0] in tables.applied_migrations(), User.objects.count(), Project.objects.count()) == (
        True,
        1,
        1,
    )
