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
from extraction.models.inference.prediction import f1_of
from extraction.models.recipe import BORROWING, recipe_named
from extraction.models.training.data import Material
from extraction.spans import Example

_ = gettext_noop
Report = Callable[[dict[str, Any]], None]


def k_shot(
    examples: Sequence[Example], shots: int, rng: random.Random, *, rarest_first: bool = False
) -> tuple[list[Example], list[Example]]:
    """Texts that give each label this many entities, and few more; and the rest.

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


def _fit(name: str, material: Material, changes: dict[str, Any], report: Report) -> methods.Model:
    recipe = recipe_named(name).changed(changes)
    if name not in BORROWING:
        return methods.fit(replace(material, joint=()), recipe, report)
    if not material.joint:
        raise Refused(
            "nothing_to_borrow", _("The method %(name)s needs a related project's data."), name=name
        )
    if name != "warm-start":
        return methods.fit(material, recipe, report)
    with tempfile.TemporaryDirectory() as folder:
        methods.fit(Material(material.joint), recipe, report).save(Path(folder))
        return methods.fit(replace(material, joint=(), start_from=Path(folder)), recipe, report)


def sample(material: Material, shots: int, seed: int, *, rarest_first: bool = False) -> Material:
    """With no dev set, as a team with so few examples has none. What is not drawn joins the pool."""
    drawn, rest = k_shot(material.examples, shots, random.Random(seed), rarest_first=rarest_first)
    pool = [*material.pool, *(Example(e.text, meta=e.meta, labelled=False) for e in rest)]
    return replace(material, examples=drawn, dev=(), pool=pool)


def trial(
    name: str,
    changes: dict[str, Any],
    material: Material,
    test: Sequence[Example],
    report: Report = lambda event: None,
    clock: Callable[[], float] = time.perf_counter,
) -> dict[str, float]:
    """One method on one sample."""
    started = clock()
    try:
        model = _fit(name, material, changes, report)
    except Refused as error:
        if error.code != "collapsed":
            raise
        model = None  # it found nothing, which is its result
    trained = clock()
    return {
        "f1": f1_of(test, model.predict(test)) if model else 0.0,
        "texts": len(material.examples),
        "train_seconds": trained - started,
        "texts_a_second": len(test) / (clock() - trained) if model else 0,
    }


def compare(
    material: Material,
    test: Sequence[Example],
    chosen: dict[str, dict[str, Any]],
    shots: Sequence[int],
    seeds: int,
    report: Report,
) -> Iterator[dict[str, Any]]:
    """One row for each method and number of shots. `chosen` has each method's name, and changes to its recipe."""
    material, done = replace(material, dev=test).cleaned(), 0

    def overall(event: dict[str, Any]) -> None:
        share = (done + event["progress"]) / (len(shots) * len(chosen) * seeds)
        report({"stage": "comparing", "progress": share})

    for count in shots:
        for name, changes in chosen.items():
            runs = []
            for seed in range(seeds):
                runs.append(
                    trial(name, changes | {"seed": seed}, sample(material, count, seed), test, overall)
                )
                done += 1
            means = {figure: fmean(run[figure] for run in runs) for figure in runs[0]}
            spread = stdev(run["f1"] for run in runs) if seeds > 1 else None
            yield {"method": name, "shots": count, "spread": spread} | means
