"""`python -m tools.soak`: a crowd labels during an import, a retrain and a backup. Any error fails the run."""

import signal
import statistics
import time
from argparse import ArgumentParser, Namespace
from pathlib import Path
from typing import Any

from tools.rig import checks, running
from tools.rig.cluster import cluster
from tools.rig.crowd import Crowd


def run(folder: Path, options: Namespace) -> dict[str, Any]:
    with cluster(folder, options.database, QUANDIAN_ENCODER=str(options.encoder)) as site:
        annotators = options.annotators or (50 if site.postgresql else 10)
        crowd = Crowd(site, annotators, import_size=options.documents, seed=options.seed)
        with crowd.working(options.pause):
            end = time.monotonic() + options.seconds
            crowd.start("retrain")
            crowd.start("import")
            site.backup().close()
            running.settle(crowd)
            time.sleep(max(end - time.monotonic(), 0))
        worked = round(time.monotonic() - end + options.seconds)
        report = checks.verdict(site, crowd)
        report["problems"] += [f"{count} requests failed with {how}" for how, count in crowd.errors.items()]
        report["problems"] += [
            f"a job ended as {ended}" for ended in report["jobs"] if not ended.endswith("done")
        ]
        for process in [*site.webs, *site.workers]:
            process.running.send_signal(signal.SIGTERM)
            if status := process.running.wait(60):
                report["problems"].append(f"{process.log.stem} answered SIGTERM with status {status}")
        cuts = statistics.quantiles(crowd.seconds, n=100)
        times = {"median": cuts[49], "95%": cuts[94], "longest": max(crowd.seconds)}
        milliseconds = {name: round(1000 * value) for name, value in times.items()}
        return {"annotators": annotators, "seconds of work": worked, "submit, ms": milliseconds} | report


if __name__ == "__main__":
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--annotators", type=int, help="50 on PostgreSQL and 10 on SQLite by default")
    parser.add_argument("--seconds", type=float, default=60, help="at least; it lasts as long as the jobs")
    parser.add_argument("--pause", type=float, default=2, help="an annotator's mean seconds for a task")
    parser.add_argument("--documents", type=int, default=20_000, help="in the import")
    running.main(parser, run)
