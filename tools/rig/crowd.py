"""People at work through the API, and a ledger of what the site told them that it had stored."""

import json
import random
import threading
import time
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any

import requests

from tools.rig.cluster import Cluster

RIGHT = [{"start": 0, "end": 2, "label": "ORG"}, {"start": 4, "end": 6, "label": "LOC"}]
RECIPE = {"epochs": 1, "min_steps": 60, "encoder_rate": 5e-3, "head_rate": 2e-2}
OPEN = ("queued", "running")
PATIENCE = 120  # seconds for which a request is sent again


def records(part: int, count: int, **fields: Any) -> bytes:
    rows = (
        {"id": f"{part}-{n}", "text": f"青禾位于合肥，第{part}批第{n}条。"} | fields for n in range(count)
    )
    return "".join(json.dumps(row, ensure_ascii=False) + "\n" for row in rows).encode()


class Crowd:
    def __init__(self, site: Cluster, annotators: int, *, import_size: int, seed: int) -> None:
        self.labellers = [f"a{n}" for n in range(annotators)]
        self.clients = site.accounts(["admin", "lead", *self.labellers])
        self.import_size, self.seed, self.parts = import_size, seed, 1
        self.acknowledged: set[tuple[str, int, int, str]] = set()  # person, task, document, purpose
        self.errors: Counter[str] = Counter()  # failures that were tried again
        self.problems: list[str] = []
        self.seconds: list[float] = []
        self._stop = threading.Event()
        admin = self.clients["admin"][0]
        body = {
            "name": "rig",
            "mode": "team",
            "labels": ["ORG", "LOC"],
            "settings": {"pilot_required": False},
        }
        project = admin.post("projects/", body)["id"]
        self.root = f"projects/{project}/"
        for name in ["lead", *self.labellers]:
            admin.post(
                f"{self.root}members/", {"username": name, "role": "lead" if name == "lead" else "annotator"}
            )
        admin.upload(project, records(0, 100, entities=RIGHT), use="annotations")
        admin.upload(project, records(1, import_size))

    def call(
        self, name: str, method: str, path: str, *, again: bool = True, **options: Any
    ) -> requests.Response | None:
        """As the editor does: what met no answer, or a server's error, is sent again. To either server."""
        deadline = time.monotonic() + PATIENCE
        while True:
            api = random.choice(self.clients[name])
            try:
                reply = requests.request(
                    method,
                    api.url + path,
                    headers=api.http.headers,
                    timeout=60,
                    proxies={"http": ""},
                    **options,
                )
                if reply.status_code < 500:
                    return reply
                self.errors[str(reply.status_code)] += 1
            except requests.RequestException as error:
                self.errors[type(error).__name__] += 1
            if not again:
                return None
            if time.monotonic() > deadline:
                raise TimeoutError(f"{method} {path} had no answer in {PATIENCE} s")
            time.sleep(0.4)

    def get(self, path: str) -> Any:
        reply = self.call("admin", "GET", path)
        assert reply is not None
        reply.raise_for_status()
        return reply.json()

    def jobs(self) -> list[dict[str, Any]]:
        return list(self.get(f"{self.root}jobs/?limit=1000")["results"])

    def start(self, kind: str) -> None:
        """An import or a retrain. It is sent once, so it may or may not have started."""
        if kind == "retrain":
            self.call("admin", "POST", f"{self.root}retrain/", again=False, json={"recipe": RECIPE})
        else:
            self.parts += 1
            files = {"file": (f"{self.parts}.jsonl", records(self.parts, self.import_size))}
            self.call("admin", "POST", f"{self.root}imports/", again=False, files=files)

    def _label(self, name: str, pause: float) -> None:
        rng, task = random.Random(f"{self.seed}{name}"), None
        while not self._stop.wait(rng.uniform(0, 2 * pause)):
            path = f"tasks/{task['id']}/submit/" if task else f"{self.root}next/"
            started = time.monotonic()
            reply = self.call(name, "POST", path, json={"entities": RIGHT, "relations": []})
            assert reply is not None
            if not reply.ok:
                self.problems.append(f"{path}: {reply.status_code} {reply.text[:200]}")
                task = None
            elif task:
                self.seconds.append(time.monotonic() - started)
                self.acknowledged.add((name, task["id"], task["document"]["id"], task["purpose"]))
                task = reply.json()["next"]
            else:
                task = reply.json() if reply.content else None

    def _make_batches(self) -> None:
        while not self._stop.is_set():
            batches = self.get(f"{self.root}batches/?limit=1000")["results"]
            if sum(batch["state"] == "labelling" for batch in batches) < 3:
                self.call("lead", "POST", f"{self.root}batches/", json={"size": 10 * len(self.labellers)})
            self._stop.wait(1)

    def _watch_imports(self) -> None:
        """Once a file's first document shows, its last must."""
        while not self._stop.wait(0.5):
            part, search = self.parts, f"{self.root}documents/?q="
            if self.get(f"{search}第{part}批第0条")["results"]:
                last = self.get(f"{search}第{part}批第{self.import_size - 1}条")["results"]
                self.problems += [] if last else [f"import {part} was half visible"]

    def _guarded(self, work: Callable[[], None]) -> None:
        try:
            work()
        except Exception as error:
            self.problems.append(f"a client stopped: {error!r}")

    @contextmanager
    def working(self, pause: float) -> Iterator[None]:
        """`pause` is the mean number of seconds that an annotator spends on a task."""
        work: list[Callable[[], None]] = [partial(self._label, name, pause) for name in self.labellers]
        work += [partial(self._label, "lead", pause / 4), self._make_batches, self._watch_imports]
        threads = [threading.Thread(target=self._guarded, args=[each], daemon=True) for each in work]
        for thread in threads:
            thread.start()
        try:
            yield
        finally:
            self._stop.set()
            for thread in threads:
                thread.join()
