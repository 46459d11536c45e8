"""The site's processes: what they load, what they refuse, and how they end."""

import os
import subprocess
import sys

import psutil
import pytest

from annotator.site import environment
from annotator.site.logs import JsonFormatter
from tools.live import ROOT, serving, wait_for

ON_SQLITE = {"DATABASE_URL": "", "BROKER_URL": ""}
# Each costs every web process megabytes, so it is imported in the function that needs it.
ON_FIRST_USE = {
    *("torch", "transformers", "onnxruntime", "huggingface_hub", "numpy", "scipy", "pydantic", "rapidfuzz"),
    *(
        "celery",
        "kombu",
        "sqlalchemy",
        "redis",
        "psycopg",
        "boto3",
        "requests",
        "authlib",
        "prometheus_client",
    ),
    *("drf_spectacular.openapi", "yaml", "chardet", "openpyxl", "docx", "pypdf", "pypinyin", "tqdm"),
}


def test_a_web_process_starts_without_the_large_libraries(tmp_path):
    given = (
        os.environ
        | ON_SQLITE
        | {"QUANDIAN_HOME": str(tmp_path), "DJANGO_SETTINGS_MODULE": "annotator.site.settings"}
    )
    script = "import sys, annotator.site.wsgi; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", script], env=given, cwd=ROOT, text=True).split()
    assert "annotator.learning.views.versions" in loaded
    assert not ON_FIRST_USE.intersection(loaded)


def test_nothing_outlives_a_killed_server(tmp_path):
    (tmp_path / "token.py").write_text("raise SystemExit('a file in the current folder was imported')")
    with serving(tmp_path, ON_SQLITE) as site:
        server = psutil.Process(site.process.pid)
        wait_for(lambda: len(server.children()) == 3)
        family = server.children(recursive=True)
        server.kill()

    def running(process):
        try:
            return process.status() != psutil.STATUS_ZOMBIE
        except psutil.NoSuchProcess:
            return False

    assert wait_for(lambda: not any(map(running, family)), 30)


@pytest.mark.parametrize(
    ("name", "value", "read"),
    [
        ("QUANDIAN_TIME_ZONE", "Beijing", environment.time_zone),
        ("QUANDIAN_TIME_ZONE", "Asia", environment.time_zone),
        ("QUANDIAN_LOG_LEVEL", "loud", environment.log_level),
        ("QUANDIAN_STALE_SECONDS", "1m", environment.stale_seconds),
        ("QUANDIAN_STALE_SECONDS", "0", environment.stale_seconds),
        ("QUANDIAN_HOME", __file__, environment.data_folder),
        ("DATABASE_URL", "localhost/quandian", lambda: environment.database(ROOT)),
    ],
)
def test_a_bad_setting_is_named(monkeypatch, name, value, read):
    monkeypatch.setenv(name, value)
    with pytest.raises(SystemExit, match=f"^{name} must"):
        read()


def test_an_empty_data_folder_is_closed_to_other_users(monkeypatch, tmp_path):
    tmp_path.chmod(0o755)
    monkeypatch.setenv("QUANDIAN_HOME", str(tmp_path))
    assert environment.data_folder().stat().st_mode & 0o777 == 0o700


def test_in_a_shared_data_folder_our_own_files_are_closed(monkeypatch, tmp_path):
    (tmp_path / "files").mkdir(), (tmp_path / "theirs").touch(), tmp_path.chmod(0o755)
    monkeypatch.setenv("QUANDIAN_HOME", str(tmp_path))
    home = environment.data_folder()
    assert [path.name for path in (home, *home.iterdir()) if path.stat().st_mode & 0o077] == [
        home.name,
        "theirs",
    ]
    assert (home / "quandian.sqlite3").exists()


def test_a_refused_host_is_explained_but_not_quoted(client, caplog):
    client.get("/login/", headers={"host": "secret.example"})
    (line,) = map(JsonFormatter().format, caplog.records)
    assert ("QUANDIAN_HOSTS" in line, "secret.example" in line) == (True, False)
