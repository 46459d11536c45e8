"""A machine batch from a huge pool: its time and memory on two workers, each of which is killed on the way.

The labeller is a program's imported suggestions, so this measures all but the model.
"""

import argparse
import json
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psutil

from tools.live import QUANDIAN, Api, Site, serving, wait_for

UNSURE_ONE_IN = 10
KILLED_AT = (0.3, 0.6)  # of the job's progress


def _write_pool(path: Path, size: int) -> None:
    with path.open("w", encoding="utf-8") as file:
        for n in range(size):
            sure = 0.995 if n % UNSURE_ONE_IN else 0.5
            entities = [
                {"start": start, "end": start + 2, "label": label, "confidence": sure}
                for start, label in ((0, "ORG"), (4, "LOC"))
            ]
            print(json.dumps({"text": f"青禾位于合肥，第{n}条。", "entities": entities}), file=file)


def _workers(api: Api) -> int:
    return int(api.get("status/")["queues"][0]["workers"])


@contextmanager
def _worker(site: Site, api: Api) -> Iterator[psutil.Process]:
    """Start `quandian worker`, which starts its Celery process again if that dies."""
    before = _workers(api)
    with site.log.open("ab") as log:
        command = [QUANDIAN, "worker", "--queue=default"]
        process = subprocess.Popen(command, env=site.environment, stdout=log, stderr=log)
    try:
        wait_for(lambda: _workers(api) > before, 600)
        yield psutil.Process(process.pid)
    finally:
        process.terminate()
        process.wait(30)


def _watch(api: Api, job: int, workers: list[psutil.Process]) -> dict[str, Any]:
    """Follow the job to its end. Each worker is killed once, so that the job and its shard both lose theirs."""
    peak, seconds = 0, dict[int, float]()
    kills = list(zip(KILLED_AT, workers, strict=True))
    while (now := api.get(f"jobs/{job}/"))["state"] in ("queued", "running"):
        for process in (child for worker in workers for child in worker.children()):
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, process.memory_info().rss)
                seconds[process.pid] = sum(process.cpu_times()[:2])
        if kills and now["stage"] == "labelling" and now["progress"] >= kills[0][0]:
            kills.pop(0)[1].children()[0].kill()
        time.sleep(0.5)
    return {
        "killed": len(workers) - len(kills),
        "peak_mb": round(peak / 2**20),
        "core_seconds_by_process": [round(each) for each in seconds.values()],
    }


def measure(home: Path, size: int) -> dict[str, Any]:
    """Import a pool, and make a machine batch of it."""
    with serving(home, {"QUANDIAN_STALE_SECONDS": "20"}, ["--no-workers"]) as site:
        site.command("adduser", "admin", "--admin")
        api = site.api("admin")
        project = api.post("projects/", {"name": "pool", "labels": ["ORG", "LOC"]})["id"]
        _write_pool(file := home / "pool.jsonl", size)
        site.command("import", "pool", str(file))
        with _worker(site, api) as first, _worker(site, api) as second:
            started = time.monotonic()
            job = api.post(f"projects/{project}/auto-label/", {"source": "import"})
            figures = _watch(api, job["id"], [first, second])
            made = api.finish(job)
        return {
            "pool": size,
            "batch": made["documents"],
            "seconds": round(time.monotonic() - started),
        } | figures


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--sizes", type=int, nargs="+", default=[100_000, 1_000_000])
    for size in parser.parse_args().sizes:
        with tempfile.TemporaryDirectory() as home:
            print(json.dumps(measure(Path(home), size)), flush=True)


if __name__ == "__main__":
    main()
