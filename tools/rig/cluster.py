"""The site under test.

On PostgreSQL: two web servers and two workers. With SeaweedFS's `weed` on the PATH each has a data folder of
its own, and they share only PostgreSQL, Redis and S3. On SQLite: one of each, in one data folder.
"""

import json
import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import Any
from zipfile import ZipFile

from tools.live import QUANDIAN, ROOT, Api
from tools.rig import services
from tools.rig.services import Process

_ACCOUNTS = """
import json
from annotator.accounts.services import add_user, new_token
print(json.dumps({n: new_token(user=add_user(username=n, admin=n == "admin")) for n in %r}))
"""


class Cluster:
    def __init__(self, stack: ExitStack, folder: Path, database: str, settings: dict[str, str]) -> None:
        self.folder, self._stack = folder, stack
        ours = ("QUANDIAN_", "AWS_", "DJANGO_", "DATABASE_URL")
        self.environment = {name: value for name, value in os.environ.items() if not name.startswith(ours)}
        self.redis = stack.enter_context(services.redis(folder))
        self.environment |= {
            "PYTHONPATH": str(ROOT),
            "BROKER_URL": f"redis://127.0.0.1:{self.redis.port}/0",
            "QUANDIAN_SECRET_KEY": os.urandom(32).hex(),
            "QUANDIAN_QUICK_LEARNER": "off",
            "QUANDIAN_LOG_LEVEL": "info",
            "OMP_NUM_THREADS": "1",
            "HF_HUB_OFFLINE": "1",
        } | settings
        self.postgresql: Process | None = None
        if database == "postgresql":
            self.postgresql, self.environment["DATABASE_URL"] = stack.enter_context(
                services.postgresql(folder)
            )
        self.apart = bool(self.postgresql and shutil.which("weed"))
        if self.apart:
            self.environment |= stack.enter_context(services.seaweed(folder))
        self.homes: list[Path] = []
        pair = range(2 if self.postgresql else 1)
        self.webs = [self._start(f"web-{n}", ["serve", "--no-workers"], services.free_port()) for n in pair]
        self.workers = [self._start(f"worker-{n}", ["worker"]) for n in pair]
        for web in self.webs:
            web.ready()

    def _start(self, name: str, arguments: list[str], port: int = 0) -> Process:
        if self.apart or not self.homes:
            self.homes.append(self._stack.enter_context(services.small_disk(self.folder / name)))
        command = [QUANDIAN, *arguments, *([f"--port={port}"] if port else [])]
        environment = self.environment | {"QUANDIAN_HOME": str(self.homes[-1])}
        process = Process(command, self.folder / f"{name}.log", port, env=environment, cwd=self.folder)
        return self._stack.enter_context(services.running(process))

    def command(self, *arguments: str) -> str:
        environment = self.environment | {"QUANDIAN_HOME": str(self.homes[0])}
        return subprocess.check_output([QUANDIAN, *arguments], env=environment, text=True)

    def accounts(self, names: Sequence[str]) -> dict[str, list[Api]]:
        """For each person, a client of each web server."""
        tokens = json.loads(self.command("shell", "-v0", "-c", _ACCOUNTS % list(names)))
        return {
            name: [Api(f"http://127.0.0.1:{web.port}", tokens[name]) for web in self.webs] for name in names
        }

    def backup(self) -> Backup:
        self.command("backup", str(path := self.folder / "backup.zip"))
        return Backup(path)


class Backup(ZipFile):
    """The checks read rows from a backup, which is the same on both databases."""

    def rows(self, label: str) -> list[dict[str, Any]]:
        columns, *rows = map(json.loads, self.read(f"tables/{label}.jsonl").splitlines())
        return [dict(zip(columns, row, strict=True)) for row in rows]


@contextmanager
def cluster(folder: Path, database: str, **settings: str) -> Iterator[Cluster]:
    with ExitStack() as stack:
        yield Cluster(stack, folder, database, settings)
