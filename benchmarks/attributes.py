"""Attributes and categories on CLUENER: its labels folded into coarse ones, with the fine label as an attribute.

The same sentences are learned with the attribute and without, to see what it costs the entities. CLUENER has no
categories, so `--categories` gives each sentence the coarse label of its longest entity as one. One JSON line a run.
"""

import argparse
import json
import random
import time
from collections.abc import Sequence
from dataclasses import replace

from benchmarks import DATA
from extraction.formats import load
from extraction.models.inference.scoring import scores_of
from extraction.models.inference.thresholds import calibration_error
from extraction.models.presets import parse_recipe
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.process import keep_freed_memory
from extraction.spans import Category, Example, Span

FINE = {
    "person": ("name", "position"),
    "place": ("address", "scene"),
    "body": ("company", "government", "organization"),
    "work": ("book", "game", "movie"),
}
COARSE = {fine: coarse for coarse, members in FINE.items() for fine in members}
DEV = 200


def folded(example: Example, *, attribute: bool, category: bool) -> Example:
    spans = [
        Span(span.start, span.end, COARSE[span.label], attributes={"kind": span.label} if attribute else {})
        for span in example.entities
    ]
    categories = [Category(max(spans, key=len).label.upper())] if category and spans else []
    return replace(example, entities=spans, categories=categories)


def run(examples: Sequence[Example], test: Sequence[Example], options: dict[str, object]) -> dict[str, float]:
    started = time.process_time()
    model = train(TrainingData(examples[DEV:], examples[:DEV]), parse_recipe(options))
    seconds, found = time.process_time() - started, model.predict(test)
    scores, pairs = scores_of(test, found), list(zip(test, found, strict=True))
    figures = {"f1": scores["strict"]["f1"]}
    if "attributes" in scores:
        figures["attribute_right"] = scores["attributes"]["kind"]["accuracy"]
        figures["attribute_calibration_error"] = calibration_error(
            [
                (span.attribute_confidence["kind"], span.attributes == truth.attributes)
                for example, each in pairs
                for span in each.entities
                for truth in example.entities
                if span == truth
            ]
        )
    if "categories" in scores:
        figures["category_f1"] = scores["categories"]["f1"]
        figures["category_calibration_error"] = calibration_error(
            [(c.confidence or 0, c in example.categories) for example, each in pairs for c in each.categories]
        )
    return {name: round(100 * (value or 0), 2) for name, value in figures.items()} | {
        "core_seconds": round(seconds)
    }


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000)
    parser.add_argument("--recipe", default="{}", help="JSON of options, on top of auto or of its `base`")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--categories", action="store_true", help="add a run that also learns a category")
    args = parser.parse_args()
    sentences, test = load(DATA / "cluener/train.json"), load(DATA / "cluener/dev.json")
    for seed in args.seeds:
        drawn = random.Random(seed).sample(sentences, DEV + args.size)
        for attribute, category in [(True, False), (False, False), (True, True)][: 2 + args.categories]:
            parts = (
                [folded(e, attribute=attribute, category=category) for e in part] for part in (drawn, test)
            )
            about = {"seed": seed, "attribute": attribute, "category": category}
            figures = run(next(parts), next(parts), json.loads(args.recipe) | {"seed": seed})
            print(json.dumps(about | figures), flush=True)


if __name__ == "__main__":
    main()
