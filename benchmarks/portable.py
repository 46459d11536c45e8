"""An exported model in an environment with no torch: whether it says what `predict` says, and what it costs.

PYTHON is the interpreter of a fresh virtual environment, in which the exported requirements.txt has been installed.
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import Any

from extraction.formats import load

# Each prints the seconds that it took for the texts after the first. They get the model's folder and the texts' file.
_START = "import json, sys, time\nfirst, *rest = [json.loads(line)['text'] for line in open(sys.argv[2])]\n"
_TIMED = (
    "\nrun([first])\nstarted = time.process_time()\nrest and run(rest)\nprint(time.process_time() - started)"
)
OURS = _START + "sys.path.insert(0, sys.argv[1])\nfrom predict import predict as run" + _TIMED
PIPELINE = (
    _START
    + "import functools, transformers\n"
    + "ner = transformers.pipeline('token-classification', sys.argv[1], aggregation_strategy='simple')\n"
    + "run = functools.partial(ner, batch_size=16)"
    + _TIMED
)
TIMED_TEXTS = 128


def _write(path: Path, texts: list[str]) -> Path:
    path.write_text("".join(json.dumps({"text": text}) + "\n" for text in texts))
    return path


def _cost(*command: Any) -> tuple[float, float, float]:
    """The process's CPU seconds and peak MiB, and the figure that it printed."""
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL) as process:
        assert process.stdout is not None
        printed = process.stdout.read()
        usage = os.wait4(process.pid, 0)[2]
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, float(printed)


def costs(python: Any, script: str, model: Path, texts: list[str], scratch: Path) -> dict[str, float]:
    started = time.perf_counter()
    first, _memory, _rest = _cost(python, "-c", script, model, _write(scratch / "one", texts[:1]))
    wall = time.perf_counter() - started
    _all, memory, rest = _cost(
        python, "-c", script, model, _write(scratch / "some", texts[: 1 + TIMED_TEXTS])
    )
    figures = {"first_answer_cpu": first, "first_answer_wall": wall, "peak_mib": memory}
    return {
        name: round(value, 2)
        for name, value in (figures | {"texts_a_cpu_second": TIMED_TEXTS / rest}).items()
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("model", type=Path, help="a folder that `python -m extraction train` made")
    parser.add_argument("texts", type=Path)
    parser.add_argument("python", type=Path)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--costs", action="store_true", help="also measure it beside transformers' pipeline")
    args = parser.parse_args()
    texts = [example.text for example in load(args.texts)[-args.size :]]
    with tempfile.TemporaryDirectory() as name:
        scratch, ours = Path(name), [sys.executable, "-m", "extraction"]
        file, out = _write(scratch / "texts.jsonl", texts), scratch / "exported"
        subprocess.run([*ours, "export", args.model, "--out", out], check=True)
        expected, found = (
            [json.loads(line) for line in subprocess.check_output([*command, file]).splitlines()]
            for command in ([*ours, "predict", args.model], [args.python, out / "predict.py"])
        )
        counts = {kind: sum(len(record[kind]) for record in found) for kind in ("entities", "relations")}
        same = sum(one == other for one, other in zip(expected, found, strict=True))
        print(json.dumps({"texts": len(texts), "same_records": same} | counts), flush=True)
        if args.costs:
            print(json.dumps({"exported": costs(args.python, OURS, out, texts, scratch)}), flush=True)
            print(json.dumps({"pipeline": costs(sys.executable, PIPELINE, args.model, texts, scratch)}))


if __name__ == "__main__":
    main()
