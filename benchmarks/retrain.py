"""The wait for a model: `python -m extraction train` with the default recipe, from start to finished folder.

One JSON line a run. With `--release`, the folder of an older release's source is run on the same files instead.
"""

import argparse
import json
import os
import random
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Sequence
from pathlib import Path

from benchmarks.recipes import SETS
from extraction.formats import jsonl
from extraction.models import methods
from extraction.models.inference.scoring import f1_of
from extraction.spans import Example

DEV = 200
HERE = Path(__file__).resolve().parents[1]


def _written(examples: Sequence[Example], path: Path) -> Path:
    path.write_bytes(b"".join(jsonl.write(examples, Counter())))
    return path


def _train(source: Path, out: Path, train: Sequence[Example], *options: str) -> dict[str, float]:
    command = [sys.executable, "-m", "extraction", "train", str(_written(train, out.with_suffix(".jsonl")))]
    # With checkpoints, as the server runs it.
    command += [f"--out={out}", f"--checkpoints={out}-checkpoints", "--events", *options]
    started = time.perf_counter()
    trainer = subprocess.Popen(command, cwd=source, stdout=subprocess.DEVNULL)
    _pid, status, used = os.wait4(trainer.pid, 0)
    if status:
        raise SystemExit("The trainer failed.")
    return {
        "seconds": round(time.perf_counter() - started),
        "core_seconds": round(used.ru_utime + used.ru_stime),
        "peak_gb": round(used.ru_maxrss * 1024 / 1e9, 2),
    }


def run(work: str, seed: int, room: Path, args: argparse.Namespace) -> dict[str, float]:
    examples, test = SETS[args.data]()
    examples = random.Random(seed).sample(examples, len(examples))
    dev, rest, out = examples[:DEV], examples[DEV:], room / "model"
    options = [f"--dev={_written(dev, room / 'dev.jsonl')}", f"--seed={seed}"]
    source = args.release or HERE
    if work == "first":
        pool = _written([Example(example.text) for example in rest[200:4200]], room / "pool.jsonl")
        figures = _train(source, out, rest[:200], *options, f"--pool={pool}")
    elif args.release:  # which starts from nothing
        figures = _train(source, out, rest[:1250], *options)
    else:
        earlier = _train(source, room / "earlier", rest[:1000], *options)
        figures = _train(source, out, rest[:1250], *options, f"--after={room / 'earlier'}")
        figures |= {f"earlier_{name}": value for name, value in earlier.items()}
    return figures | {"f1": round(100 * f1_of(test, methods.load(out).predict(test)), 2)}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "works",
        nargs="+",
        choices=["first", "later"],
        help="200 texts and a pool of 4,000; or 1,250 texts, after a model of 1,000",
    )
    parser.add_argument("--data", choices=SETS, default="cluener")
    parser.add_argument("--release", type=Path)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    for seed in args.seeds:
        for work in args.works:
            with tempfile.TemporaryDirectory() as room:
                about = {"work": work, "seed": seed, "release": bool(args.release)}
                print(json.dumps(about | run(work, seed, Path(room), args)), flush=True)


if __name__ == "__main__":
    main()
