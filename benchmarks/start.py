"""`quandian --help`, and the time from starting a server on a migrated database to its first page.

With --peers, run it under tools/with-services.
"""

import argparse
import os
import statistics
import subprocess
import tempfile
import time
from contextlib import ExitStack
from functools import partial
from pathlib import Path

from benchmarks.serving import harness, peer_command, report, started
from tools.live import QUANDIAN, ROOT


def seconds_to_answer(command: list[str], environment: dict[str, str], url: str) -> float:
    before = time.perf_counter()
    with started(command, url, environment):
        return time.perf_counter() - before


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, help="holds label-studio/ and doccano/, as serve.sh installs them"
    )
    parser.add_argument("--port", type=int, default=8481)
    args = parser.parse_args()
    with ExitStack() as stack:
        home = stack.enter_context(tempfile.TemporaryDirectory())
        ours = os.environ | {"QUANDIAN_HOME": home, "PYTHONPATH": str(ROOT)}
        ask = partial(subprocess.check_output, [QUANDIAN, "--help"], env=ours)
        report(step="help", seconds=statistics.median(harness.timed(ask)[0] for _ in range(5)))
        servers = {"quandian": ([QUANDIAN, "serve", f"--port={args.port}"], ours)}
        for name in ("doccano", "label-studio") if args.peers else ():
            servers[name] = stack.enter_context(peer_command(name, args.peers, args.port))[:2]
        url = f"http://127.0.0.1:{args.port}/"
        turns = [{name: seconds_to_answer(*how, url) for name, how in servers.items()} for _ in range(4)]
        for name in servers:  # the first turn migrates
            report(tool=name, step="start", seconds=statistics.median(turn[name] for turn in turns[1:]))


if __name__ == "__main__":
    main()
