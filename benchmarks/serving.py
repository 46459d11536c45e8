"""Our side of the peers' harness, and what the server benchmarks share."""

import importlib
import json
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import django
import psutil
import psycopg
import requests

from benchmarks import DATA
from tools.live import Site, serving, wait_for

HARNESS = DATA.parent / "peers"
sys.path.insert(0, str(HARNESS))
harness: Any = importlib.import_module("peer_bench")
harness.LIMIT = 3600  # seconds for a step; on a busy machine a peer needs more than the harness allows
BATCH = 20_000  # the largest there is


class Quandian(harness.Adapter):  # type: ignore[misc]
    """User 0 is the site admin and leads the team project; the others are its annotators."""

    screen = (
        "/projects/{}/annotate/",
        "Enter",
        "document.querySelector('.editor:has(.marks)')?.dataset.task",
    )
    project: int
    use = "suggestions"
    task: Any = None  # a submit brings the next one

    @property
    def base(self) -> str:
        return f"/api/v1/projects/{self.project}/"

    def sign_in(self) -> None:
        self.call("GET", "/login/")
        self.call("POST", "/login/", data={"username": f"user{self.user}", "password": harness.PASSWORD})

    def setup_project(self, labels: list[str]) -> None:
        body = {"name": str(time.time_ns()), "mode": "team", "labels": labels}
        self.project = self.post("/api/v1/projects/", body | {"settings": {"pilot_required": False}})["id"]
        for number in range(1, harness.ANNOTATORS + 1):
            self.post(self.base + "members/", {"username": f"user{number}"})

    def import_docs(self, docs: Sequence[Any]) -> None:
        fields = ("start", "end", "label")
        rows = (
            {"text": d.text, "entities": [dict(zip(fields, span, strict=True)) for span in d.spans]}
            for d in docs
        )
        files = {"file": ("docs.jsonl", "\n".join(json.dumps(r, ensure_ascii=False) for r in rows).encode())}
        job = self.call("POST", self.base + "imports/", files=files, data={"as": self.use}).json()

        def ended() -> Any:
            time.sleep(0.1)  # with wait_for's own pause, as often as the harness asks doccano
            now = self.get(f"/api/v1/jobs/{job['id']}/")
            return now["state"] not in ("queued", "running") and now

        if (job := wait_for(ended, 3600))["state"] != "done":
            raise RuntimeError(job["error"])

    def open_batch(self, size: int = BATCH) -> None:
        self.post(self.base + "batches/", {"size": size})

    def next_document(self) -> Any:
        self.task = self.task or self.post(self.base + "next/", {})
        spans = [(entity["start"], entity["end"], entity["label"]) for entity in self.task["entities"]]
        return harness.Doc(self.task["document"]["text"], spans, self.task["document"]["id"])

    def submit(self, doc: Any) -> None:
        task, self.task = self.task, None
        entities = [{"start": a, "end": b, "label": label} for a, b, label in [*doc.spans, doc.extra_span()]]
        body = {"entities": entities, "relations": [], "version": task["version"], "writer": "bench"}
        self.task = self.post(f"/api/v1/tasks/{task['id']}/submit/", body)["next"]

    def search(self, word: str) -> int:
        """It gives the hits on the page: Quandian does not count the rest."""
        return len(self.get(self.base + "documents/", q=word, limit=50)["results"])

    def export(self) -> int:
        return int(self.call("GET", self.base + "export/").content.count(b"\n"))


def add_users(site: Site) -> None:
    """In this process, which can then use the models too."""
    os.environ.update(site.environment, DJANGO_SETTINGS_MODULE="annotator.site.settings")
    django.setup()
    from django.contrib.auth.hashers import make_password

    from annotator.accounts.models import User

    password = make_password(harness.PASSWORD)
    for number in range(harness.ANNOTATORS + 1):
        User.objects.get_or_create(
            username=f"user{number}", defaults={"password": password, "is_superuser": number == 0}
        )


@contextmanager
def quandian() -> Iterator[Site]:
    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as site:
        add_users(site)
        yield site


def labels_of(documents: Sequence[Any]) -> list[str]:
    return sorted({label for document in documents for _start, _end, label in document.spans})


def _answers(url: str) -> bool:
    with suppress(requests.ConnectionError), requests.Session() as http:
        http.trust_env = False
        return http.get(url, timeout=120).ok
    return False


@contextmanager
def started(command: list[str], url: str, environment: dict[str, str]) -> Iterator[int]:
    """A server's process id, once it answers."""
    process = subprocess.Popen(command, stdout=sys.stderr, env=environment)
    try:
        wait_for(lambda: _answers(url), 600)
        yield process.pid
    finally:
        process.terminate()
        process.wait(60)


@contextmanager
def peer_command(name: str, installed: Path, port: int) -> Iterator[tuple[list[str], dict[str, str], str]]:
    """What starts a peer, its environment, and the address of its new database."""
    database = f"{name.replace('-', '_')}_{os.getpid()}"
    with psycopg.connect(os.environ["DATABASE_URL"], autocommit=True) as connection:
        connection.execute(f"CREATE DATABASE {database}")
    address = f"{os.environ['DATABASE_URL'].rsplit('/', 1)[0]}/{database}"
    ours = ("BROKER_URL", "DJANGO_SETTINGS_MODULE", "PYTHONPATH")
    environment = {key: value for key, value in os.environ.items() if key not in ours}
    with tempfile.TemporaryDirectory() as work:
        for part in ("venv", "installed"):
            Path(work, part).symlink_to(installed / name / part)
        yield [str(HARNESS / "serve.sh"), name, work, address, str(port)], environment, address


@contextmanager
def peer(name: str, installed: Path, port: int) -> Iterator[tuple[Any, int, str]]:
    """Its first user, its process id, and its database."""
    url = f"http://127.0.0.1:{port}"
    with (
        peer_command(name, installed, port) as (command, environment, database),
        started(command, url, environment) as pid,
    ):
        yield harness.ADAPTERS[name](url, 0), pid, database


def analyse(database: str | None) -> None:
    if database:
        with psycopg.connect(database, autocommit=True) as connection:
            connection.execute("VACUUM ANALYZE")


def family(pid: int) -> list[Any]:
    root = psutil.Process(pid)
    return [root, *root.children(recursive=True)]


class Meter:
    """Wall time, and the CPU time of server, database and client together, which other load changes less."""

    def __init__(self, server: int) -> None:
        self.roots = [server]
        if url := os.environ.get("DATABASE_URL"):
            with psycopg.connect(url) as connection:
                self.roots.append(psutil.Process(connection.info.backend_pid).ppid())

    def _cpu(self) -> float:
        total = 0.0
        for process in (each for root in self.roots for each in family(root)):
            with suppress(psutil.NoSuchProcess):
                total += sum(process.cpu_times()[:4])
        return total

    def __call__(self, action: Callable[..., Any], *arguments: Any) -> tuple[float, float, Any]:
        others, own = self._cpu(), time.process_time()
        seconds, result = harness.timed(action, *arguments)
        own = time.process_time() - own
        return seconds, own + self._cpu() - others, result


def report(**figures: Any) -> None:
    shown = {name: round(value, 2) if isinstance(value, float) else value for name, value in figures.items()}
    print(json.dumps(shown | {"load": round(os.getloadavg()[0], 1)}, ensure_ascii=False), flush=True)


def in_turns(users: dict[str, tuple[Meter, Any]]) -> None:
    """Each one's loop, 40 documents at a time so that all meet the same load. The first turn only warms up."""
    times: dict[str, list[float]] = {name: [] for name in users}
    cpu, errors = dict.fromkeys(users, 0.0), dict.fromkeys(users, 0)
    for turn in range(6):
        for name, (meter, user) in users.items():
            _seconds, used, (taken, _seen, failed) = meter(harness.annotate, user, 40, 5)
            errors[name] += failed
            if turn:
                times[name] += taken
                cpu[name] += used
    for name, taken in times.items():
        each = 1000 * cpu[name] / len(taken)
        report(tool=name, step="loop", cpu_ms=each, errors=errors[name], **harness.percentiles(taken))
