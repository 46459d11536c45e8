"""What the fault harness and the soak share: their options, and how a run ends."""

import json
import shutil
import sys
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any

from tools.rig.crowd import OPEN, Crowd
from tools.tiny_encoder import make_tiny_encoder


def settle(crowd: Crowd, seconds: float = 300) -> None:
    """Wait for the jobs to end. The checks name any that have not."""
    deadline = time.monotonic() + seconds
    while time.monotonic() < deadline and any(job["state"] in OPEN for job in crowd.jobs()):
        time.sleep(1)


def main(parser: ArgumentParser, run: Callable[[Path, Namespace], dict[str, Any]]) -> None:
    parser.add_argument("--database", choices=["sqlite", "postgresql"], default="sqlite")
    parser.add_argument("--seed", type=int, default=1)
    parser.add_argument("--encoder", type=Path, help="a folder; a tiny one is made by default")
    options = parser.parse_args()
    folder, started = Path(tempfile.mkdtemp(prefix="quandian-rig-")), time.monotonic()
    print(f"The logs are in {folder}, and stay there if anything is wrong.", file=sys.stderr)
    options.encoder = (options.encoder or make_tiny_encoder(folder / "encoder")).resolve()
    report = run(folder, options) | {"seconds": round(time.monotonic() - started)}
    print(json.dumps(report, ensure_ascii=False))
    if report["problems"]:
        sys.exit(1)
    shutil.rmtree(folder)
