"""`python -m tools.faults`: 8 annotators label and a lead checks, while the site's processes are killed.

The seed fixes the faults and their order, not the instant that each one hits. docs/operations.md has the figures.
"""

import os
import random
import re
import signal
import sys
import time
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from celery import Celery

from tools.live import wait_for
from tools.rig import checks, running, services
from tools.rig.cluster import Cluster, cluster
from tools.rig.crowd import OPEN, Crowd
from tools.rig.services import Process


class Faults:
    """Each returns whether it hit what it aimed at."""

    def __init__(self, site: Cluster, crowd: Crowd, seed: int) -> None:
        self.site, self.crowd, self.rng = site, crowd, random.Random(seed)

    def revive(self, web: Process) -> None:
        """As a service manager would: one that starts while its database or disk is out stops, and says so."""

        def listening() -> bool:
            if web.running.poll() is not None:
                web.start()
            return services.listens(web.port)

        wait_for(listening)

    def _open(self, kind: str) -> dict[str, Any] | None:
        return next(
            (j for j in reversed(self.crowd.jobs()) if j["kind"] == kind and j["state"] in OPEN), None
        )

    def _kill_worker(self, kind: str, stages: tuple[str, ...], seconds: float) -> bool:
        deadline = time.monotonic() + seconds
        while time.monotonic() < deadline:
            if not (job := self._open(kind)):
                self.crowd.start(kind)
            elif job["state"] == "running" and job["stage"] in stages:
                began = rf'"process": (\d+),.*"Job {job["id"]} \({kind}\) began'
                for worker in self.site.workers:
                    for pid in map(int, re.findall(began, worker.log.read_text())[-1:]):
                        if worker.holds(pid):
                            os.kill(pid, signal.SIGKILL)
                            return bool(self.crowd.get(f"jobs/{job['id']}/")["state"] in OPEN)
            time.sleep(0.15)
        return False

    def kill_importing_worker(self) -> bool:
        return self._kill_worker("import", ("writing",), 20)

    def kill_training_worker(self) -> bool:
        return self._kill_worker("retrain", ("loading", "training"), 20)

    def kill_worker_storing_model(self) -> bool:
        return self._kill_worker("retrain", ("storing", "evaluating"), 90)

    def kill_web_server(self) -> bool:
        web = self.rng.choice(self.site.webs)
        self.revive(web)
        web.kill()
        web.start()
        if not any(services.listens(other.port) for other in self.site.webs):
            self.revive(web)
        return True

    def kill_redis(self) -> bool:
        self.site.redis.kill()
        if not self._open("import"):
            self.crowd.start("import")  # its message is lost
        self.site.redis.start()
        self.site.redis.ready()
        return True

    def restart_postgresql(self) -> bool:
        assert self.site.postgresql
        self.site.postgresql.kill(signal.SIGQUIT)  # no checkpoint: it starts again by crash recovery
        self.site.postgresql.start()
        wait_for(lambda: services.answers(self.site.environment["DATABASE_URL"]))
        return True

    def deliver_twice(self) -> bool:
        with Celery(broker=self.site.environment["BROKER_URL"]) as app:
            for job in self.crowd.jobs()[:10] * 2:
                app.send_task(
                    "look_at", [job["id"]], queue="training" if job["kind"] == "retrain" else "default"
                )
        return True

    def fill_disk(self) -> bool:
        if not (home := self.rng.choice(self.site.homes)).is_mount():
            return False  # never the machine's own disk
        filler = home / "filler"
        try:
            with filler.open("wb", buffering=0) as file:
                for size in (2**24, 2**12):
                    with suppress(OSError):
                        while True:
                            os.posix_fallocate(file.fileno(), os.fstat(file.fileno()).st_size, size)
            self.crowd.start("import")
            time.sleep(1.5)
        finally:
            filler.unlink()
        return True

    def plan(self, count: int) -> list[Callable[[], bool]]:
        """Every kind once, and the rest by weight."""
        weights: dict[Callable[[], bool], int] = {
            self.kill_web_server: 5,
            self.kill_importing_worker: 3,
            self.kill_training_worker: 2,
            self.kill_redis: 4,
            self.deliver_twice: 4,
            self.fill_disk: 3,
        }
        if self.site.postgresql:
            weights[self.restart_postgresql] = 3
        chosen = [*weights, *[self.kill_worker_storing_model] * (count // 50)]
        chosen += self.rng.choices(list(weights), list(weights.values()), k=max(count - len(chosen), 0))
        self.rng.shuffle(chosen)
        return chosen


def run(folder: Path, options: Namespace) -> dict[str, Any]:
    hits: Counter[str] = Counter()
    with cluster(
        folder, options.database, QUANDIAN_ENCODER=str(options.encoder), QUANDIAN_STALE_SECONDS="4"
    ) as site:
        crowd = Crowd(site, 8, import_size=4000, seed=options.seed)
        faults = Faults(site, crowd, options.seed)
        with crowd.working(pause=1):
            for number, fault in enumerate(faults.plan(options.faults), 1):
                time.sleep(faults.rng.uniform(0.2, 1.2))
                hits[name := fault.__name__ if fault() else "missed"] += 1
                print(time.strftime("%X"), number, name, file=sys.stderr)
            for web in site.webs:
                faults.revive(web)
        running.settle(crowd)
        if not any((job["kind"], job["state"]) == ("retrain", "done") for job in crowd.jobs()):
            crowd.start("retrain")
            running.settle(crowd)
        return {"faults": hits} | checks.verdict(site, crowd)


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--faults", type=int, default=110)
    running.main(parser, run)
