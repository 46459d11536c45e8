"""The server beside its peers, all running at once and measured in turns. A JSON line for each figure.

Under tools/with-services it uses PostgreSQL. Without, it measures Quandian alone on SQLite.
"""

import argparse
import os
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from benchmarks import DATA
from benchmarks.serving import (
    Meter,
    Quandian,
    analyse,
    family,
    harness,
    in_turns,
    labels_of,
    peer,
    quandian,
    report,
)

RARE = ("饕餮", "魑魅", "耄耋", "龃龉", "貔貅")


@dataclass
class Tool:
    name: str
    owner: Any
    pid: int
    database: str | None

    def __post_init__(self) -> None:
        self.meter = Meter(self.pid)

    def bulk(self, step: str, action: Any, *arguments: Any) -> None:
        seconds, cpu, count = self.meter(action, *arguments)
        report(tool=self.name, step=step, seconds=seconds, cpu_s=cpu, count=count)

    def take(self, documents: list[Any], step: str = "import") -> None:
        self.owner.setup_project(labels_of(documents))
        self.bulk(step, self.owner.import_docs, documents)


def search(tools: list[Tool]) -> None:
    for step, words in (("search", harness.WORDS), ("search, rare", RARE)):
        runs = [[tool.meter(tool.owner.search, word)[0] for tool in tools] for word in words * 3]
        for tool, times in zip(tools, zip(*runs, strict=True), strict=True):
            report(tool=tool.name, step=step, **harness.percentiles(list(times)))


def memory(tool: Tool) -> None:
    web = next(each for each in family(tool.pid) if any(part.endswith("gunicorn") for part in each.cmdline()))
    for step, pid in (("memory, web", web.pid), ("memory, all", tool.pid)):
        report(tool=tool.name, step=step, **{k[:3]: v // 1024 for k, v in harness.memory(pid).items()})


def compare(tools: list[Tool], labelled: Tool) -> None:
    for tool in tools:
        analyse(tool.database)
    in_turns({t.name: (t.meter, type(t.owner)(t.owner.url, 1, t.owner.project)) for t in tools})
    for tool in tools:
        report(tool=tool.name, step="crowd", **harness.crowd(tool.owner, 500))  # only doccano needs the gap
    search(tools)
    for tool in [labelled, *tools[1:]]:
        tool.bulk("export", tool.owner.export)
    for tool in tools:
        memory(tool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, help="holds label-studio/ and doccano/, as serve.sh installs them"
    )
    parser.add_argument("--documents", type=int, default=100_000)
    parser.add_argument(
        "--label-studio", type=int, metavar="DOCUMENTS", help="fewer, to save a quarter of an hour"
    )
    parser.add_argument("--port", type=int, default=8471, help="this one and the next, for the peers")
    args = parser.parse_args()
    documents = harness.load_docs(DATA / "cluener/train.json", args.documents)
    with ExitStack() as stack:
        site = stack.enter_context(quandian())
        ours = Tool("quandian", Quandian(site.url, 0), site.process.pid, os.environ.get("DATABASE_URL"))
        # Suggestions are never exported, so the export gets a project in which the spans are annotations.
        labelled = Tool("quandian", Quandian(site.url, 0), ours.pid, ours.database)
        labelled.owner.use = "annotations"
        ours.take(documents)
        labelled.take(documents, "import, as accepted work")
        ours.bulk("batch", ours.owner.open_batch)
        tools = [ours]
        for at, name in enumerate(("doccano", "label-studio") if args.peers else ()):
            tools.append(Tool(name, *stack.enter_context(peer(name, args.peers, args.port + at))))
            tools[-1].take(documents[: args.label_studio if name == "label-studio" else None])
        compare(tools, labelled)


if __name__ == "__main__":
    main()
