"""`python -m tools.round_trip FOLDER` takes our exports through a real doccano and Label Studio, and back.

Each tool is installed under FOLDER on first use (1.7 GB in all), and served on 127.0.0.1 with an empty database.
"""

import argparse
import io
import os
import secrets
import signal
import socket
import subprocess
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import replace
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import requests

from extraction.demo import demo_examples
from extraction.formats import load, writer_for
from extraction.spans import Category, Example, Relation, Span, flatten
from tools.live import wait_for

PACKAGES = {
    "doccano": ["doccano==1.8.4", "numpy<2", "marshmallow<4"],  # it does not start on later ones
    "label-studio": ["label-studio==1.23.2", "gunicorn==27.0.1"],
}
PASSWORD = f"a1-{secrets.token_hex(8)}"
AWKWARD = Example(
    '😀𠮷田去\r\n北京大学，说 "<好>"',
    [Span(1, 3, "人物", attributes={"否定": "是"}), Span(6, 8, "地点"), Span(6, 10, "机构")],
    [Relation(0, 2, "前往")],
    id="awkward",
    categories=[Category("出行"), Category("教育")],
)


def dataset() -> list[Example]:
    """Chinese and English news, and a text with emoji, a Windows line break, nesting and every kind of label."""
    news = [*demo_examples("zh")[:20], *demo_examples("en")[:20]]
    return [*(replace(e, id=f"n-{n}", categories=[Category("新闻")]) for n, e in enumerate(news)), AWKWARD]


def written(name: str, examples: Sequence[Example]) -> bytes:
    """Write examples in one of our formats."""
    return b"".join(writer_for(name)(examples, Counter()))


def installed(folder: Path, tool: str) -> tuple[Path, Path]:
    """Give a tool's folder of commands and that of its packages, installing it if need be."""
    venv = folder / tool / "venv"
    if not (venv / "bin" / tool).exists():
        subprocess.run([sys.executable, "-m", "venv", venv], check=True)
        subprocess.run([venv / "bin/pip", "install", "--quiet", *PACKAGES[tool]], check=True)
    return venv / "bin", next(venv.glob("lib/python*/site-packages"))


@contextmanager
def running(command: Sequence[Any], settings: dict[str, str], home: Path) -> Iterator[None]:
    """Keep a process and its children running."""
    with (home / "log").open("ab") as log:
        process = subprocess.Popen(
            command, env=settings, cwd=home, stdout=log, stderr=log, start_new_session=True
        )
    try:
        yield
    finally:
        os.killpg(process.pid, signal.SIGTERM)
        process.wait(60)


class Peer:
    """A signed-in user of a tool."""

    def __init__(self) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.address = f"127.0.0.1:{probe.getsockname()[1]}"
        self.http = requests.Session()
        self.http.trust_env = False

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        """Make a request, and fail with the tool's own message."""
        csrf = {"X-CSRFToken": self.http.cookies.get("csrftoken") or ""}
        reply = self.http.request(
            method, f"http://{self.address}{path}", headers=csrf, timeout=300, **options
        )
        if not reply.ok:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text[:500]}")
        return reply

    def wait_until_up(self, path: str) -> None:
        """Wait for the first answer."""

        def answers() -> bool:
            with suppress(requests.ConnectionError):
                return self.call("GET", path).ok
            return False

        wait_for(answers, 300)


def _finished(peer: Peer, started: requests.Response) -> str:
    task = str(started.json()["task_id"])
    status = wait_for(lambda: (now := peer.call("GET", f"/v1/tasks/status/{task}").json())["ready"] and now)
    if error := status["error"] or (type(status["result"]) is dict and status["result"].get("error")):
        raise RuntimeError(error)
    return task


def _doccano_project(peer: Peer, kind: str, task: str, examples: Sequence[Example]) -> bytes:
    flags = {"collaborative_annotation": True, "allow_overlapping": True, "use_relation": task != kind}
    resource = {"DocumentClassification": "TextClassification"}.get(kind, kind) + "Project"
    body = {"name": task, "description": task, "project_type": kind, "resourcetype": resource}
    base = f"/v1/projects/{peer.call('POST', '/v1/projects', json=body | flags).json()['id']}"
    upload = peer.call(
        "POST", "/v1/fp/process/", files={"filepond": ("a.jsonl", written("doccano", examples))}
    )
    options = {"format": "JSONL", "task": task, "uploadIds": [upload.text], "encoding": "utf_8"}
    columns = {"column_data": "text", "column_label": "label"}
    _finished(peer, peer.call("POST", f"{base}/upload", json=options | columns))
    exported = _finished(peer, peer.call("POST", f"{base}/download", json={"format": "JSONL"}))
    return peer.call("GET", f"{base}/download", params={"taskId": exported}).content


Trip = tuple[str, list[Example], bytes]  # its name, what should come back, and the tool's export


def through_doccano(folder: Path, home: Path) -> Iterator[Trip]:
    """One trip for each kind of project. None of them has attributes."""
    (commands, packages), peer = installed(folder, "doccano"), Peer()
    settings = {"PATH": os.environ["PATH"], "DOCCANO_HOME": str(home), "MEDIA_ROOT": str(home / "media")}
    settings |= {"DEBUG": "false", "STANDALONE": "True", "PYTHONPATH": str(packages / "backend")}
    settings |= {
        "DJANGO_SETTINGS_MODULE": "config.settings.production",
        "DATABASE_URL": f"sqlite:///{home}/db.sqlite3",
    }
    for step in (["init"], ["createuser", "--username", "admin", "--password", PASSWORD]):
        subprocess.run([commands / "doccano", *step], env=settings, cwd=home, check=True, capture_output=True)
    full = [replace(e, entities=[replace(s, attributes={}) for s in e.entities]) for e in dataset()]
    projects: list[tuple[str, str, dict[str, Any]]] = [
        ("SequenceLabeling", "SequenceLabeling", {"relations": (), "categories": ()}),
        ("SequenceLabeling", "RelationExtraction", {"categories": ()}),
        ("IntentDetectionAndSlotFilling", "IntentDetectionAndSlotFilling", {"relations": ()}),
        ("DocumentClassification", "DocumentClassification", {"entities": (), "relations": ()}),
    ]
    with ExitStack() as stack:
        # Not `doccano webserver`, which listens on every interface.
        for command in (
            ["gunicorn", "config.wsgi", "--bind", peer.address],
            ["doccano", "task", "--concurrency", "1"],
        ):
            stack.enter_context(running([commands / command[0], *command[1:]], settings, home))
        peer.wait_until_up("/auth")
        peer.call("POST", "/v1/auth/login/", json={"username": "admin", "password": PASSWORD})
        for kind, task, without in projects:
            examples = [replace(example, **without) for example in full]
            if kind == "IntentDetectionAndSlotFilling":  # it allows no overlaps
                examples = [replace(example, entities=flatten(example.entities)) for example in examples]
            yield f"doccano, {task}", examples, _doccano_project(peer, kind, task, examples)


def through_label_studio(folder: Path, home: Path) -> Iterator[Trip]:
    """One project, made from our own config."""
    (commands, packages), peer = installed(folder, "label-studio"), Peer()
    settings = {
        "PATH": os.environ["PATH"],
        "LABEL_STUDIO_BASE_DATA_DIR": str(home),
        "XDG_CONFIG_HOME": str(home),
    }
    settings |= {
        "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
        "PYTHONPATH": str(packages / "label_studio"),
    }
    # So that it calls nobody.
    settings |= {"SENTRY_DSN": "", "FRONTEND_SENTRY_DSN": "", "FEATURE_FLAGS_OFFLINE": "true"}
    settings |= dict.fromkeys(("DEBUG", "COLLECT_ANALYTICS", "LATEST_VERSION_CHECK"), "false")
    migrate: list[Any] = [commands / "python", packages / "label_studio/manage.py", "migrate"]
    subprocess.run(migrate, env=settings, cwd=home, check=True, capture_output=True)
    ours = ZipFile(io.BytesIO(written("label-studio", examples := dataset())))
    server: list[Any] = [
        commands / "gunicorn",
        "core.wsgi",
        "--bind",
        peer.address,
        "--no-control-socket",
        "--timeout=300",
    ]
    with running(server, settings, home):
        peer.wait_until_up("/user/signup/")
        peer.call("POST", "/user/signup/", data={"email": "admin@example.com", "password": PASSWORD})
        body = {"title": "round trip", "label_config": ours.read("config.xml").decode()}
        base = f"/api/projects/{peer.call('POST', '/api/projects/', json=body).json()['id']}"
        peer.call("POST", f"{base}/import", files={"file": ("tasks.json", ours.read("tasks.json"))})
        yield (
            "Label Studio, JSON",
            examples,
            peer.call("GET", f"{base}/export", params={"exportType": "JSON"}).content,
        )


def content(example: Example) -> Any:
    """Give what a trip must keep."""
    entities = sorted((span, sorted(span.attributes.items())) for span in example.entities)
    return entities, example.answer.triples(), set(example.categories), example.labelled


def main() -> None:
    """Print how many documents came back the same, and fail unless all did."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder, failed = parser.parse_args().folder.resolve(), False
    for trips in (through_doccano, through_label_studio):
        with tempfile.TemporaryDirectory() as home:
            for name, sent, exported in trips(folder, Path(home)):
                (path := Path(home, "came-back")).write_bytes(exported)
                back = {example.text: content(example) for example in load(path)}
                changed = [example for example in sent if back.get(example.text) != content(example)]
                print(f"{name}: {len(sent) - len(changed)} of {len(sent)} documents came back the same")
                for example in changed[:3]:
                    print(f"  {example.text!r}: sent {content(example)}, got {back.get(example.text)}")
                failed = failed or bool(changed) or len(back) != len(sent)
    sys.exit(failed)


if __name__ == "__main__":
    main()
