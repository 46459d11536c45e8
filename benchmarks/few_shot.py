"""The few-shot methods on k-shot samples of public data. One JSON line a run, with times in core seconds."""

import argparse
import json
import random
import time
from dataclasses import replace
from itertools import product

from benchmarks.recipes import SETS
from extraction.models.few_shot.k_shot import run_once, sample
from extraction.models.presets import METHOD_RECIPES, RECIPES
from extraction.models.training.data import TrainingData
from extraction.process import keep_freed_memory
from extraction.spans import Example

# CLUENER's labels under the names that Resume gives them, so that TrAdaBoost can match them.
SHARED_LABELS = {
    "name": "NAME",
    "position": "TITLE",
    "company": "ORG",
    "government": "ORG",
    "organization": "ORG",
}


def _borrowed(count: int) -> list[Example]:
    return [
        Example(
            e.text, [replace(span, label=SHARED_LABELS.get(span.label, span.label)) for span in e.entities]
        )
        for e in random.Random(0).sample(SETS["cluener"]()[0], count)
    ]


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=SETS)
    parser.add_argument("methods", nargs="+", choices=RECIPES | METHOD_RECIPES)
    parser.add_argument("--shots", nargs="+", type=int, default=[5, 10, 20, 50])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--test", type=int, default=500, help="texts to score, drawn at random")
    parser.add_argument("--borrow", type=int, default=0, help="CLUENER sentences, as the related project")
    parser.add_argument("--changes", default="{}", help="JSON of options for every run")
    parser.add_argument(
        "--commonest-first", action="store_true", help="draw as Compare does, not as papers do"
    )
    args = parser.parse_args()
    examples, test = SETS[args.data]()
    test = random.Random(0).sample(test, min(args.test, len(test)))
    material = TrainingData(examples, test, joint=_borrowed(args.borrow)).cleaned()
    for name, shots, seed in product(args.methods, args.shots, args.seeds):
        drawn = sample(material, shots, seed, rarest_first=not args.commonest_first)
        figures = run_once(
            name, json.loads(args.changes) | {"seed": seed}, drawn, test, clock=time.process_time
        )
        figures["f1"] *= 100
        about = {"data": args.data, "method": name, "shots": shots, "seed": seed}
        print(json.dumps(about | {name: round(value, 2) for name, value in figures.items()}), flush=True)


if __name__ == "__main__":
    main()
