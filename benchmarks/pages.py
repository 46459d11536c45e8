"""The CPU time of every page and GET route, at a usual size and at ten times it along each axis.

It lists what takes longest, and fails if a page is over 200 ms in the large team, or if a cost grows faster
than the site does. Routes about one job, rule, snapshot or model version are left out: none grows along these axes.
"""

import argparse
import sys
import time
from dataclasses import dataclass, replace
from typing import Any

from benchmarks.database import throw_away_database

TARGET = 0.2  # seconds
NOISE = 0.05  # under this, growth means nothing
LONG = {"documents": 4, "length": 20_000, "batches": 1}
# Each axis: the usual size, and what is ten times as large.
AXES: dict[str, tuple[dict[str, int], dict[str, int]]] = {
    "documents": ({}, {"documents": 10_000}),
    "length": (LONG, {"length": 200_000}),
    "members": ({}, {"members": 100}),
    "batches": ({}, {"batches": 300}),
    "labels": ({}, {"labels": 100}),
    "projects": ({}, {"projects": 500}),
    "team": ({}, {"members": 100, "batches": 300, "projects": 500}),
}


@dataclass(frozen=True)
class Cost:
    seconds: float
    queries: int
    bytes: int

    def __str__(self) -> str:
        return f"{1000 * self.seconds:6.0f} ms {self.queries:4} queries {self.bytes / 1000:7.0f} kB"


def visit(client: Any, address: str) -> Cost | None:
    """Measure the quicker of two visits, after one that fills the caches. None: it is not for GET, or this role."""
    from django.db import connection
    from django.test.utils import CaptureQueriesContext

    connection.queries_log.clear()
    if client.get(address).status_code != 200:
        return None
    with CaptureQueriesContext(connection) as queries:
        size = len(client.get(address).getvalue())
        count = len(queries)
    times = []
    for _visit in range(2):
        start = time.process_time()
        client.get(address).getvalue()
        times.append(time.process_time() - start)
    return Cost(min(times), count, size)


def measure(size: Any, only: str) -> dict[str, Cost]:
    """Build a site, visit all of it as an admin and as an annotator, and take it away again."""
    from django.db import transaction
    from django.test import Client

    from benchmarks.sample_site import addresses, build

    costs = {}
    with transaction.atomic():
        people, ids = build(size)
        for role, user in people.items():
            (client := Client(headers={"host": "localhost"})).force_login(user)
            for route, address in addresses(ids).items():
                if only in route and (cost := visit(client, address)):
                    costs[f"{route} ({role})"] = cost
        transaction.set_rollback(True)
    return costs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("axes", nargs="*", default=list(AXES), help=", ".join(AXES))
    parser.add_argument("--only", default="", help="a part of the routes to visit")
    parser.add_argument("--top", type=int, default=8, help="routes to list for each axis")
    args, faults = parser.parse_args(), []
    measured: dict[Any, dict[str, Cost]] = {}
    with throw_away_database():
        from benchmarks.sample_site import Size

        for axis in args.axes:
            usual = Size(**AXES[axis][0])
            for size in (usual, large := replace(usual, **AXES[axis][1])):
                measured[size] = measured.get(size) or measure(size, args.only)
            before, after = measured[usual], measured[large]
            print(f"\n{axis}: {len(after)} visits, from {usual} to {AXES[axis][1]}")
            for route in sorted(after, key=lambda route: -after[route].seconds)[: args.top]:
                print(f"{before.get(route)}  → {after[route]}  {route}", flush=True)
            for route in after.keys() & before.keys():
                if after[route].seconds > max(NOISE, 15 * before[route].seconds):
                    faults.append(f"{route} grows faster than the {axis}")
                if axis == "team" and after[route].seconds > TARGET and not route.startswith("/api/"):
                    faults.append(f"{route} is over the target")
    sys.exit("\n".join(sorted(faults)) or None)


if __name__ == "__main__":
    main()
