"""The search for near-duplicates of gold: `python -m benchmarks.near_duplicates FILE [COUNT]`, in a throw-away database.

500 texts of the file are gold. The pool is made of halves of its other texts, with a changed copy of each gold one.
"""

import random
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

from annotator.corpus.splits.hold_out import hold_near_duplicates
from benchmarks.database import throw_away_database
from extraction.chunks import chunks
from extraction.formats import load

GOLD = 500


def _changed(text: str, rng: random.Random) -> str:
    for at in rng.sample(range(len(text)), len(text) // 15):
        text = f"{text[:at]}某{text[at + 1 :]}"
    return rng.choice(["", "据报道，"]) + text


def measure(path: Path, count: int) -> str:
    from django.db import connection

    from annotator.corpus.models import Document
    from annotator.projects.services import create_project

    rng, texts = random.Random(0), [example.text for example in load(path)]
    rng.shuffle(texts)
    gold, others = texts[:GOLD], texts[GOLD:]
    pool = [_changed(text, rng) for text in gold]
    pool += [rng.choice(others)[:20] + rng.choice(others)[-20:] for _ in range(count - GOLD)]
    project = create_project(name="near", mode="solo", creator=None)
    origin = project.imports.create(published=True)
    for part in chunks(enumerate(gold + pool), 10_000):
        Document.objects.bulk_create(
            Document(
                project=project,
                origin=origin,
                key=str(n),
                text=text,
                fingerprint=n,
                split="gold" if n < GOLD else "pool",
            )
            for n, text in part
        )
    writes = []

    def timed(execute: Callable[..., Any], sql: str, *rest: Any) -> Any:
        began, result = time.perf_counter(), execute(sql, *rest)
        if sql.startswith("UPDATE"):
            writes.append(time.perf_counter() - began)
        return result

    began, cpu = time.perf_counter(), time.process_time()
    with connection.execute_wrapper(timed):
        hold_near_duplicates(project)
    seconds, cpu = time.perf_counter() - began, time.process_time() - cpu
    held = [int(key) for key in project.documents.filter(split="held").values_list("key", flat=True)]
    planted = sum(key < 2 * GOLD for key in held)
    return (
        f"{count} documents in {seconds:.1f} s ({cpu:.1f} s of CPU), longest write {max(writes) * 1000:.0f} ms; "
        f"held {planted} of {GOLD} changed copies, and {len(held) - planted} others"
    )


def main() -> None:
    with throw_away_database():
        print(measure(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 100_000))


if __name__ == "__main__":
    main()
