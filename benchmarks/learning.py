"""The learning loop on CLUENER. dev.json is only the test set; 200 further sentences of train.json calibrate."""

import argparse
import json
import random
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from benchmarks import DATA
from extraction.drift import Profile, Traffic, findings
from extraction.formats import load
from extraction.models.encoding import encoder
from extraction.models.inference.scoring import f1_of, scores_of
from extraction.models.inference.thresholds import calibration_error, outcomes
from extraction.models.presets import RECIPES
from extraction.models.quick import fit_quickly, frozen_encoder
from extraction.models.tagger import Tagger
from extraction.models.training.data import TrainingData
from extraction.models.training.pipeline import train
from extraction.process import keep_freed_memory
from extraction.selection.simulation import simulate
from extraction.spans import Example

Figures = Iterator[dict[str, Any]]
DEV = 200
QUICK = replace(RECIPES["quick"], encoder="google-bert/bert-base-chinese")


def _measure(model: Tagger, test: Sequence[Example]) -> dict[str, float]:
    found = model.predict(test)
    error = calibration_error(outcomes((each.candidates for each in found), test))
    return {"f1": round(100 * f1_of(test, found), 2), "calibration_error": round(error or 0, 3)}


def _drawn(sentences: Sequence[Example], size: int, seed: int) -> TrainingData:
    order = random.Random(seed).sample(sentences, DEV + size)
    return TrainingData(order[DEV:], order[:DEV])


def quick(sentences: Sequence[Example], test: Sequence[Example], args: argparse.Namespace) -> Figures:
    """Each fit has the encoder loaded and none of its outputs cached."""
    for size in (50, 200):
        frozen_encoder(QUICK).forget()
        started = time.perf_counter()
        model = fit_quickly(_drawn(sentences, size, args.seed), replace(QUICK, seed=args.seed))
        yield {"sentences": size, "seconds": round(time.perf_counter() - started, 1)} | _measure(model, test)


def _then_retrain(
    strategy: str,
    sizes: list[int],
    ends: list[int],
    sentences: Sequence[Example],
    test: Sequence[Example],
    args: argparse.Namespace,
) -> Figures:
    """The quick learner picks, round by round; then a model is retrained on what it picked."""
    encoder.CACHE_BYTES = 3 * 2**30  # so that the pool is encoded once
    fit = partial(fit_quickly, recipe=replace(QUICK, seed=args.seed))
    stages = [
        stage
        for stage in simulate(sentences, strategy, sizes, fit, dev=DEV, seed=args.seed)
        if stage.asked in ends
    ]
    student = {"pseudo": "student", "pool_size": args.pool} if strategy == "spread" else {}
    for stage in stages:
        model = train(stage.data, RECIPES[args.recipe].changed({"seed": args.seed} | student))
        yield {"asked": stage.asked, "corrections": stage.corrections} | student | _measure(model, test)


def new_label(sentences: Sequence[Example], test: Sequence[Example], args: argparse.Namespace) -> Figures:
    """The first 400 of 500 sentences were labelled before `name` was a label. With the quick learner."""
    label, material = "name", _drawn(sentences, 500, args.seed)
    old = [replace(e, entities=[s for s in e.entities if s.label != label]) for e in material.examples[:400]]
    variants = {
        "labelled from the start": material.examples[:400],
        "unknown in older work": [replace(example, unknown_labels=frozenset({label})) for example in old],
        "taken as O in older work": old,
    }
    for name, first in variants.items():
        model = fit_quickly(
            replace(material, examples=[*first, *material.examples[400:]]), replace(QUICK, seed=args.seed)
        )
        labels = scores_of(test, model.predict(test))["labels"]
        new = labels.pop(label)["f1"] or 0
        matched = sum(tally["matched"] for tally in labels.values())
        total = sum(tally["found"] + tally["expected"] for tally in labels.values())
        yield {"new_label": name, "its_f1": round(100 * new, 1), "others_f1": round(200 * matched / total, 1)}


def monitors(sentences: Sequence[Example], test: Sequence[Example], args: argparse.Namespace) -> Figures:
    """Which monitors fire on each window of 200 texts, for the quick learner trained on 1,000 sentences."""
    material = _drawn(sentences, 1000, args.seed)
    model = fit_quickly(material, replace(QUICK, seed=args.seed))

    def traffic(texts: Sequence[str]) -> Traffic:
        return Traffic.of(texts, [found.entities for found in model.predict(texts)])

    profile = Profile(
        Traffic.of([e.text for e in material.examples], []), traffic([e.text for e in material.dev])
    )
    live = {
        "cluener": [example.text for example in test],
        "resume": [example.text for example in load(DATA / "resume/test.char.bmes")],
        "cmeee": [row["text"] for row in json.loads((DATA / "cmeee/CMeEE_dev.json").read_bytes())[:400]],
    }
    for name, texts in live.items():
        windows = [findings(profile, traffic(texts[at : at + 200])) for at in range(0, len(texts) - 199, 200)]
        yield {
            "traffic": name,
            "fired": [sorted(each.monitor for each in found if each.fires) for found in windows],
            "values": [[round(each.value, 2) for each in found] for found in windows],
        }


STEPS: dict[str, Callable[..., Figures]] = {
    "quick": quick,
    "picked": partial(_then_retrain, "spread", [200, 300, 400, 600, 800, 1000], [400, 1000]),
    "questions": partial(_then_retrain, "questions", [200, 450, 700, 950, 1200], [1200]),
    "new-label": new_label,
    "monitors": monitors,
}


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--pool", type=int, default=10_000, help="sentences that the student reads")
    parser.add_argument("--recipe", choices=RECIPES, default="auto", help="of the retrain")
    args = parser.parse_args()
    sentences, test = load(DATA / "cluener/train.json"), load(DATA / "cluener/dev.json")
    for step in args.steps:
        for seed in args.seeds:
            args.seed = seed
            for figures in STEPS[step](sentences, test, args):
                print(json.dumps({"step": step, "seed": args.seed} | figures), flush=True)


if __name__ == "__main__":
    main()
