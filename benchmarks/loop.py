"""The loop through a real server: accepted CLUENER sentences in; a model, a feedback batch and an export out."""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from pathlib import Path
from typing import Any

from benchmarks import DATA
from extraction.formats import jsonl, load
from extraction.quality.scores import score
from extraction.records import parse_record
from tools.live import serving


def _records(exported: bytes) -> list[dict[str, Any]]:
    return [json.loads(line) for line in exported.splitlines()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=DATA / "cluener", help="has train.json and dev.json")
    parser.add_argument("--accepted", type=int, default=1250)
    parser.add_argument("--pool", type=int, default=2000)
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    sentences, test = load(args.data / "train.json"), load(args.data / "dev.json")
    random.Random(args.seed).shuffle(sentences)
    accepted, pool = sentences[: args.accepted], sentences[args.accepted :][: args.pool]

    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as site:
        site.command("adduser", "admin", "--admin")
        api = site.api("admin")
        project, again = (api.post("projects/", {"name": name})["id"] for name in ("cluener", "again"))
        api.upload(project, b"".join(jsonl.write(accepted, Counter())), use="annotations")
        api.upload(project, b"".join(jsonl.write(pool, Counter())), use="text")

        started = time.perf_counter()
        trained = api.finish(api.post(f"projects/{project}/retrain/", {"seed": args.seed}))
        seconds = time.perf_counter() - started
        jobs = api.get(f"projects/{project}/jobs/")["results"]
        feedback = api.finish(next(job for job in jobs if job["kind"] == "feedback"))

        served = api.post(f"projects/{project}/predict/", {"texts": [e.text for e in test], "store": False})
        predicted = [
            parse_record({"text": e.text} | found) for e, found in zip(test, served["results"], strict=True)
        ]
        exported = api.call("GET", f"projects/{project}/export/").content
        api.upload(again, exported, use="annotations")
        figures = {
            "trained_on": trained["documents"],
            "dev": trained["dev_documents"],
            "retrain_seconds": round(seconds),
            "test_f1": round(100 * (score(test, predicted)["strict"]["f1"] or 0), 2),
            "feedback": feedback,
            "export_identical": _records(api.call("GET", f"projects/{again}/export/").content)
            == _records(exported),
        }
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
