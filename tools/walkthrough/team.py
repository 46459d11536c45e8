"""A script that plays the worked project's team through the API. It knows the right answers, and errs on purpose."""

import random
from collections import Counter
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from extraction.spans import Span
from tools.live import Api
from tools.walkthrough.news import COMPANY, news

ANNOTATORS, CHECKER = ("sim-a", "sim-b"), "sim-checker"
HABITS = ("careful", "short-names", "careless")
MISSES = {"careless": 0.5}  # the share of answers that lack an entity
USUAL_MISSES = 0.03


def _label(right: list[Span], habit: str, rng: random.Random) -> list[Span]:
    if habit == "short-names":  # 青禾 for 青禾科技
        return [replace(span, end=span.end - 2) if span.label == COMPANY else span for span in right]
    missed = rng.choice(right) if rng.random() < MISSES.get(habit, USUAL_MISSES) else None
    return [span for span in right if span != missed]


def do_a_task(api: Api, project: int, habit: str, rng: random.Random, *, reworks: bool) -> str | None:
    """Do someone's next task, and give its purpose. None means that they have none."""
    task: dict[str, Any] | None = api.post(f"projects/{project}/next/")
    if not task or (task["purpose"] == "rework" and not reworks):
        return None
    spans = news()[task["document"]["text"]]
    if task["purpose"] in ("label", "rework"):  # checks and adjudications are faultless
        spans = _label(spans, habit, rng)
    entities = [{"start": span.start, "end": span.end, "label": span.label} for span in spans]
    api.post(f"tasks/{task['id']}/submit/", {"entities": entities, "relations": []})
    return str(task["purpose"])


def play(sign_in: Callable[[str], Api], habit: str = "careful") -> Counter[str]:
    """Do the team's tasks in turns until none is left, and count them by purpose.

    `habit` is sim-b's. With a bad one the team stops at a return, so that the reader can look at it.
    """
    team = {name: sign_in(name) for name in (*ANNOTATORS, CHECKER)}
    project = max(each["id"] for each in team[CHECKER].get("projects/")["results"])
    done, rng = Counter[str](), random.Random(7)

    def take_turns(*names: str) -> bool:
        purposes = [
            do_a_task(
                team[name],
                project,
                habit if name == ANNOTATORS[1] else "careful",
                rng,
                reworks=habit == "careful",
            )
            for name in names
        ]
        done.update(filter(None, purposes))
        return any(purposes)

    while take_turns(*ANNOTATORS) or take_turns(CHECKER):
        pass
    return done
