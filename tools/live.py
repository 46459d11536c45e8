"""A real `quandian serve` on a free port, and a client for its API. For browser tests and benchmarks."""

import os
import socket
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import requests

ROOT = Path(__file__).resolve().parent.parent
QUANDIAN = str(Path(sys.executable).with_name("quandian"))


def wait_for[T](look: Callable[[], T | None], seconds: float = 120) -> T:
    deadline = time.monotonic() + seconds
    while not (found := look()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing came in {seconds} s")
        time.sleep(0.1)
    return found


class Api:
    def __init__(self, url: str, token: str) -> None:
        self.url, self.http = f"{url}/api/v1/", requests.Session()
        self.http.trust_env = False
        self.http.headers["Authorization"] = f"Bearer {token}"

    def call(self, method: str, path: str, **options: Any) -> requests.Response:
        reply = self.http.request(method, self.url + path, timeout=600, **options)
        if not reply.ok:
            raise RuntimeError(f"{method} {path}: {reply.status_code} {reply.text[:500]}")
        return reply

    def get(self, path: str) -> Any:
        return self.call("GET", path).json()

    def post(self, path: str, body: Any = None) -> Any:
        reply = self.call("POST", path, json=body)
        return reply.json() if reply.content else None

    def finish(self, job: dict[str, Any], seconds: float = 3600) -> Any:
        """The job's result, once it has one."""

        def ended() -> Any:
            now = self.get(f"jobs/{job['id']}/")
            return now if now["state"] not in ("queued", "running") else None

        if (job := wait_for(ended, seconds))["state"] != "done":
            raise RuntimeError(f"the job ended as {job['state']}: {job['error']}")
        return job["result"]

    def upload(self, project: int, content: bytes, name: str = "data.jsonl", use: str = "suggestions") -> Any:
        reply = self.call(
            "POST", f"projects/{project}/imports/", files={"file": (name, content)}, data={"as": use}
        )
        return self.finish(reply.json())


@dataclass
class Site:
    url: str
    environment: dict[str, str]
    log: Path
    process: subprocess.Popen[bytes]

    def command(self, *arguments: str) -> str:
        return subprocess.check_output([QUANDIAN, *arguments], env=self.environment, text=True).strip()

    def api(self, username: str) -> Api:
        return Api(self.url, self.command("token", username))

    def _answers(self) -> bool:
        if self.process.poll() is not None:
            raise RuntimeError(self.log.read_text())
        with suppress(requests.ConnectionError), requests.Session() as http:
            http.trust_env = False
            return http.get(f"{self.url}/health/", timeout=60).ok
        return False


@contextmanager
def serving(home: Path, environment: Mapping[str, str] = {}, options: Sequence[str] = ()) -> Iterator[Site]:
    """The quick learner is off unless `environment` turns it on, as it would fetch a real encoder."""
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    inherited = {name: value for name, value in os.environ.items() if name != "DJANGO_SETTINGS_MODULE"}
    settings = (
        {"QUANDIAN_QUICK_LEARNER": "off"}
        | inherited
        | {"QUANDIAN_HOME": str(home), "PYTHONPATH": str(ROOT)}
        | dict(environment)
    )
    home.mkdir(parents=True, exist_ok=True)
    with (log := home / "serve.log").open("wb") as output:
        process = subprocess.Popen(
            [QUANDIAN, "serve", f"--port={port}", *options],
            env=settings,
            stdout=output,
            stderr=output,
            cwd=home,
        )
    try:
        site = Site(f"http://127.0.0.1:{port}", settings, log, process)
        wait_for(site._answers)
        yield site
    finally:
        process.terminate()
        process.wait(30)
