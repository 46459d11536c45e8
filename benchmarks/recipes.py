"""What each recipe option gains or costs, on public data. One JSON line a run."""

import argparse
import json
import random
import time
from collections.abc import Callable
from dataclasses import replace
from typing import Any

from benchmarks import DATA
from extraction.formats import load
from extraction.models.inference.scoring import scores_of
from extraction.models.inference.thresholds import calibration_error, outcomes
from extraction.models.presets import RECIPES, parse_recipe
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.process import keep_freed_memory
from extraction.spans import Example

Split = tuple[list[Example], list[Example]]  # to train on, and to score


def _files(*names: str) -> Callable[[], Split]:
    """The last is scored."""
    return lambda: ([e for name in names[:-1] for e in load(DATA / name)], load(DATA / names[-1]))


def _cut(name: str, at: int) -> Callable[[], Split]:
    return lambda: ((examples := load(DATA / name))[:at], examples[at:])


SETS = {
    "cluener": _files("cluener/train.json", "cluener/dev.json"),
    "resume": _files("resume/train.char.bmes", "resume/test.char.bmes"),
    "cmeee": _cut("cmeee/CMeEE_dev.json", 4000),
    "conll04": _files(*(f"conll04/conll04_{part}.json" for part in ("train", "dev", "test"))),
    "uner-zh": _files(*(f"uner-zh/zh_gsdsimp-ud-{part}.iob2" for part in ("train", "dev", "test"))),
    "wnut17": _files("wnut17/wnut17train.conll", "wnut17/emerging.test.annotated"),
    "duie": _cut("duie/train_data_5000.json", 4500),
}
OPTIONS: dict[str, dict[str, Any]] = {
    "bio": {"scheme": "BIO"},
    "softmax": {"head": "softmax"},
    "bilstm": {"lstm": 256},
    "global-pointer": {"head": "pointer"},
    "rule-pairing": {"relations": "rules"},
    "six-frozen": {"frozen_layers": 6, "dropout": 0.2},
    "early-stopping": {"patience": 2},
    "fgm": {"fgm": 0.5},
    "fgm-late": {"fgm": 0.5, "fgm_from": 0.5},
    "token-loss": {"token_loss": 0.25},
    "rare-batches": {"rare_share": 0.1},
    "class-weights": {"class_weights": True},
    "focal": {"focal": 2.0},
    "limit-empty": {"limit_empty": True},
    "augment": {"augment": 1.0},
    "dictionary": {"dictionary": True},
    "student": {"pseudo": "student"},
    "filtered": {"pseudo": "filtered"},
    "ramped": {"pseudo": "ramped"},
    "pretraining": {"pretrain_epochs": 1},
    "five-folds": {"folds": 5},
    "post-process": {"post_process": True},
}


def _thuocl() -> list[dict[str, Any]]:
    lists = {
        path.stem: path.read_text(encoding="utf-8-sig").splitlines()
        for path in (DATA / "thuocl").glob("*.txt")
    }
    return [
        {"label": name, "terms": [line.split()[0] for line in lines if line.strip()]}
        for name, lines in lists.items()
    ]


def run(split: Split, name: str, seed: int, args: argparse.Namespace) -> dict[str, Any]:
    examples, test = random.Random(seed).sample(split[0], len(split[0])), split[1][: args.test]
    dev, rest = examples[: args.dev], examples[args.dev :]
    recipe = parse_recipe(name if name in RECIPES else {"base": "standard"} | OPTIONS[name])
    recipe = recipe.changed({"seed": seed} | json.loads(args.changes))
    material = TrainingData(rest[: args.size], dev, rest[args.size :][: args.pool] if args.size else ())
    started = time.process_time()
    model = train(replace(material, rules=_thuocl()) if recipe.dictionary else material, recipe)
    seconds, found = time.process_time() - started, model.predict(test)
    scores = scores_of(test, found)
    figures = {"f1": scores["strict"]["f1"], "relations_f1": scores["relations"]["f1"]}
    figures["nested_recall"] = scores["nested_recall"]
    figures["calibration_error"] = calibration_error(outcomes((each.entities for each in found), test))
    figures["relations_calibration_error"] = calibration_error(
        [
            (link.confidence or 0, (each.entities[link.head], link.label, each.entities[link.tail]) in right)
            for each, right in zip(found, (example.answer.triples() for example in test), strict=True)
            for link in each.relations
        ]
    )
    if on_dev := model.card.scores:  # to choose by, since the test set must not be tuned on
        figures |= {"dev_f1": on_dev["strict"]["f1"], "dev_relations_f1": on_dev["relations"]["f1"]}
    shown = {name: round(100 * value, 2) for name, value in figures.items() if value is not None}
    return {"documents": len(material.examples), "core_seconds": round(seconds)} | shown


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", choices=SETS)
    parser.add_argument(
        "recipes", nargs="+", choices=[*RECIPES, *OPTIONS], help="a preset, or one option on top of standard"
    )
    parser.add_argument("--size", type=int, help="texts to train on; the rest is the pool. All by default")
    parser.add_argument("--dev", type=int, default=200, help="texts of the training file that calibrate")
    parser.add_argument("--test", type=int, help="texts to score; all by default")
    parser.add_argument("--pool", type=int, default=10_000)
    parser.add_argument("--changes", default="{}", help="JSON of options for every run")
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    args = parser.parse_args()
    split = SETS[args.data]()
    for name in args.recipes:
        for seed in args.seeds:
            print(
                json.dumps({"data": args.data, "recipe": name, "seed": seed} | run(split, name, seed, args)),
                flush=True,
            )


if __name__ == "__main__":
    main()
