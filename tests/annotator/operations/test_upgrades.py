"""What each release stored opens, whole, today. `python -m tools.release_fixtures` adds this version's."""

import io
import json
import shutil
from zipfile import ZipFile

import pytest
from django.apps import apps
from rest_framework.test import APIClient

from annotator.accounts.models import User
from annotator.operations.backups.restore import restore
from annotator.workflow.models import Batch
from extraction.models.tagger import Tagger
from tools.live import ROOT, serving

each_release = pytest.mark.parametrize(
    "release", sorted((ROOT / "tests/releases").iterdir()), ids=lambda p: p.name
)

RENAMED = {"workflow.Turn": "workflow.Assignment"}


def holds(now, then):
    """A later release may add fields."""
    if isinstance(then, dict):
        return all(name in now and holds(now[name], value) for name, value in then.items())
    if isinstance(then, list):
        return len(now) == len(then) and all(map(holds, now, then, strict=True))
    return now == then


def assert_whole(release, get, scratch):
    expected = json.loads((release / "expected.json").read_bytes())
    for path, then in expected["answers"].items():
        assert holds(json.loads(get(path)), then), path
    for scope, then in expected["exports"].items():
        assert holds(list(map(json.loads, get(f"projects/1/export/?scope={scope}").splitlines())), then)
    assert ZipFile(io.BytesIO(get("projects/1/snapshots/1/file/"))).testzip() is None
    ZipFile(io.BytesIO(get("projects/1/models/1/download/"))).extractall(scratch / "model")
    (found,) = Tagger.load(scratch / "model").predict([expected["text"]])
    assert [(span.start, span.end, span.label, span.confidence) for span in found.entities] == [
        (e["start"], e["end"], e["label"], pytest.approx(e["confidence"], abs=0.01))
        for e in expected["entities"]
    ]
    assert found.entities


@each_release
def test_its_data_folder_opens(release, tmp_path):
    shutil.unpack_archive(release / "data-folder.zip", tmp_path / "home")
    with serving(
        tmp_path / "home", {"DATABASE_URL": "", "BROKER_URL": ""}, ["--no-workers", "--no-tick"]
    ) as site:
        api = site.api("admin")
        assert_whole(release, lambda path: api.call("GET", path).content, tmp_path)


@each_release
def test_its_backup_restores_into_this_database(release, transactional_db, settings, tmp_path):
    settings.MEDIA_ROOT = tmp_path / "files"
    manifest, _saved = restore(release / "backup.zip")
    stored = {RENAMED.get(label, label): count for label, count in manifest["rows"].items()}
    questions = Batch.objects.filter(kind="questions")
    assert questions.count() == stored.pop("learning.QuestionSet", questions.count())
    assert sum(batch.size for batch in questions) >= stored.pop("learning.SpanQuestion", 0)
    assert {label: apps.get_model(label).objects.count() for label in stored} == stored
    client = APIClient()
    client.force_login(User.objects.get(username="admin"))
    assert_whole(release, lambda path: client.get(f"/api/v1/{path}").getvalue(), tmp_path)
    assert (
        client.post("/api/v1/projects/1/predict/", {"texts": ["青禾位于合肥"]}, format="json").json()["model"]
        == 1
    )
