"""Methods side by side on k-shot samples of the same data."""

import random
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from statistics import fmean, stdev
from typing import Any

from extraction.errors import Refused, gettext_noop
from extraction.models import methods
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import BORROWING, recipe_named
from extraction.models.training.data import TrainingData
from extraction.models.training.events import Report, TrainingEvent, ignore
from extraction.spans import Example

_ = gettext_noop


def k_shot(
    examples: Sequence[Example], shots: int, rng: random.Random, *, rarest_first: bool = False
) -> tuple[list[Example], list[Example]]:
    """Draw texts that give each label this many entities, and few more; and the rest.

    Papers start with the rarest label. That gives fewer texts, but the common labels then get only the examples
    that stand beside rare ones: in résumés, every organisation is a university.
    """
    order = rng.sample(range(len(examples)), len(examples))
    counts = [Counter(span.label for span in example.entities) for example in examples]
    have: Counter[str] = Counter()
    chosen: dict[int, None] = {}
    for label, _count in sum(counts, Counter()).most_common()[:: -1 if rarest_first else 1]:
        for limit in (2 * shots, len(examples) * shots):  # at first, no text that gives some label too many
            for n in order:
                if (
                    have[label] < shots
                    and counts[n][label]
                    and n not in chosen
                    and max((have + counts[n]).values()) <= limit
                ):
                    chosen[n] = None
                    have += counts[n]
    return [examples[n] for n in chosen], [examples[n] for n in order if n not in chosen]


def _fit(name: str, data: TrainingData, changes: dict[str, Any], report: Report) -> methods.Model:
    recipe = recipe_named(name).changed(changes)
    if name not in BORROWING:
        return methods.fit(replace(data, joint=()), recipe, report)
    if not data.joint:
        raise Refused(
            "nothing_to_borrow", _("The method %(name)s needs a related project's data."), name=name
        )
    if name != "warm-start":
        return methods.fit(data, recipe, report)
    with tempfile.TemporaryDirectory() as folder:
        methods.fit(TrainingData(data.joint), recipe, report).save(Path(folder))
        return methods.fit(replace(data, joint=(), start_from=Path(folder)), recipe, report)


def sample(data: TrainingData, shots: int, seed: int, *, rarest_first: bool = False) -> TrainingData:
    """Draw k-shot training data.

    With no dev set, as a team with so few examples has none. What is not drawn joins the pool.
    """
    drawn, rest = k_shot(data.examples, shots, random.Random(seed), rarest_first=rarest_first)
    pool = [*data.pool, *(Example(e.text, meta=e.meta, labelled=False) for e in rest)]
    return replace(data, examples=drawn, dev=(), pool=pool)


def run_once(
    name: str,
    changes: dict[str, Any],
    data: TrainingData,
    test: Sequence[Example],
    report: Report = ignore,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """Train and score one method on one sample."""
    started = clock()
    try:
        model = _fit(name, data, changes, report)
    except Refused as error:
        if error.code != "collapsed":
            raise
        model = None  # it found nothing, which is its result
    trained = clock()
    return {
        "f1": f1_of(test, model.predict(test)) if model else 0.0,
        "texts": len(data.examples),
        "train_seconds": trained - started,
        "texts_a_second": len(test) / (clock() - trained) if model else 0,
    }


def compare(
    data: TrainingData,
    test: Sequence[Example],
    chosen: dict[str, dict[str, Any]],
    shots: Sequence[int],
    seeds: int,
    report: Report,
) -> Iterator[dict[str, Any]]:
    """Yield one row for each method and number of shots. `chosen` has each method's name, and changes to its recipe."""
    data, done = replace(data, dev=test).cleaned(), 0

    def overall(event: TrainingEvent) -> None:
        share = (done + event["progress"]) / (len(shots) * len(chosen) * seeds)
        report({"stage": "comparing", "progress": share})

    for count in shots:
        for name, changes in chosen.items():
            runs = []
            for seed in range(seeds):
                runs.append(
                    run_once(name, changes | {"seed": seed}, sample(data, count, seed), test, overall)
                )
                done += 1
            means = {figure: fmean(run[figure] for run in runs) for figure in runs[0]}
            spread = stdev(run["f1"] for run in runs) if seeds > 1 else None
            yield {"method": name, "shots": count, "spread": spread} | means
