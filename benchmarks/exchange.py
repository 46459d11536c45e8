"""Import, search and export through a real server, on CLUENER sentences with a number added to each."""

import argparse
import json
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from benchmarks import DATA
from extraction.formats import load
from extraction.formats.base import json_lines
from extraction.records import dump_answer
from tools.live import QUANDIAN, Site, serving

WORDS = {
    "common": ["北京", "银行", "游戏", "中国", "记者"],
    "absent": ["饕餮", "魑魅", "耄耋", "龃龉", "貔貅"],
}


def write_corpus(path: Path, count: int) -> None:
    base = [(example.text, dump_answer(example.answer)) for example in load(DATA / "cluener" / "train.json")]
    rows = (
        {"text": f"{text} #{number}"} | answer
        for number, (text, answer) in enumerate(islice(cycle(base), count))
    )
    with path.open("wb") as file:
        file.writelines(json_lines(rows))


def seconds(action: Callable[[], Any]) -> float:
    started = time.perf_counter()
    action()
    return time.perf_counter() - started


def peak_mib(site: Site, *arguments: str) -> int:
    """Of one command. A small process starts it, since a child's peak begins at its parent's."""
    probe = (
        "import resource,subprocess,sys;subprocess.run(sys.argv[1:],check=True,stdout=subprocess.DEVNULL);"
    )
    probe += "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    return (
        int(
            subprocess.check_output([sys.executable, "-c", probe, QUANDIAN, *arguments], env=site.environment)
        )
        // 1024
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument("--as", dest="use", default="annotations", choices=["annotations", "suggestions"])
    parser.add_argument(
        "--memory", action="store_true", help="also the commands' peak memory, in a second project"
    )
    args = parser.parse_args()
    with (
        tempfile.TemporaryDirectory() as home,
        serving(Path(home), {"QUANDIAN_QUICK_LEARNER": "off"}) as site,
    ):
        write_corpus(corpus := Path(home, "corpus.jsonl"), args.documents)
        site.command("adduser", "admin", "--admin")
        api = site.api("admin")
        project = api.post("projects/", {"name": "through the API"})["id"]
        figures: dict[str, Any] = {"documents": args.documents}
        figures["import_per_second"] = round(
            args.documents / seconds(lambda: api.upload(project, corpus.read_bytes(), use=args.use))
        )
        for kind, words in WORDS.items():
            times = [
                seconds(partial(api.get, f"projects/{project}/documents/?q={word}&limit=50"))
                for word in words * 3
            ]
            figures[f"search_{kind}_ms"] = round(1000 * statistics.median(times), 1)
        scope = "accepted" if args.use == "annotations" else "all"
        started = time.perf_counter()
        reply = api.call("GET", f"projects/{project}/export/?scope={scope}", stream=True)
        figures["exported"] = sum(piece.count(b"\n") for piece in reply.iter_content(2**16))
        figures["export_per_second"] = round(figures["exported"] / (time.perf_counter() - started))
        if args.memory:
            figures["import_mib"] = peak_mib(site, "import", "by command", str(corpus), "--as", args.use)
            figures["export_mib"] = peak_mib(site, "export", "by command", "--scope", scope)
    print(json.dumps(figures))


if __name__ == "__main__":
    main()
