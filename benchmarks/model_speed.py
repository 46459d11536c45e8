"""The model's speed beside the textbook recipe and plain transformers, in turns, so that all meet the same machine."""

import argparse
import io
import json
import multiprocessing
import os
import random
import shutil
import statistics
import tempfile
import time
from collections import Counter
from collections.abc import Callable, Sequence
from concurrent.futures import ProcessPoolExecutor
from contextlib import redirect_stdout
from dataclasses import replace
from pathlib import Path
from typing import Any
from unittest.mock import patch

import torch
import transformers

from benchmarks import DATA
from extraction.formats import jsonl, load
from extraction.models import methods
from extraction.models.card import ModelCard
from extraction.models.encoding import devices
from extraction.models.encoding.hub import fetch
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import RECIPES
from extraction.models.tagger import Tagger
from extraction.models.training.auto_config import CHINESE_ENCODER
from extraction.models.training.data import TrainingData
from extraction.process import keep_freed_memory
from extraction.spans import Example
from tools.live import serving

TAGS = 41
BATCH = 16
TEXTBOOK_LENGTH = 128


def _plain() -> tuple[Any, Any]:
    folder = fetch(CHINESE_ENCODER)
    model = transformers.AutoModelForTokenClassification.from_pretrained(folder, num_labels=TAGS)
    return transformers.AutoTokenizer.from_pretrained(folder), model


def _ratios(runs: dict[str, Callable[[], float]], rounds: int) -> dict[str, float]:
    """Each run gives its rate. The first is ours."""
    rates = [{name: run() for name, run in runs.items()} for _round in range(rounds)]
    ours, *others = runs
    figures = {name: statistics.median(each[name] for each in rates) for name in runs}
    figures |= {
        f"against_{name}": statistics.median(each[ours] / each[name] for each in rates) for name in others
    }
    return {name: round(value, 2) for name, value in figures.items()} | {"load": round(os.getloadavg()[0], 1)}


def _rate(count: int, work: Callable[[], object]) -> float:
    started = time.perf_counter()
    work()
    return count / (time.perf_counter() - started)


def _steady(times: Sequence[float]) -> float:
    """Sentences a second, after the first step."""
    return BATCH * (len(times) - 1) / (times[-1] - times[0])


def _train_ours(sentences: Sequence[Example], preset: str) -> float:
    times: list[float] = []
    # One epoch, so that no frozen layer's output is used twice.
    recipe = RECIPES[preset].changed({"epochs": 1, "min_steps": 1, "batch_size": BATCH, "batch_tokens": 0})
    methods.fit(TrainingData(sentences), recipe, lambda event: times.append(time.perf_counter()))
    return _steady(times[:-1])  # the last step also draws the curve's point


def _train_theirs(sentences: Sequence[Example], **padding: Any) -> float:
    (tokenizer, model), times = _plain(), []

    class Clock(transformers.TrainerCallback):
        def on_step_end(self, *details: Any, **more: Any) -> None:
            times.append(time.perf_counter())

    rows = [tokenizer(example.text, truncation=True) for example in sentences]
    with tempfile.TemporaryDirectory() as out, redirect_stdout(io.StringIO()):
        transformers.Trainer(
            model,
            transformers.TrainingArguments(
                out,
                per_device_train_batch_size=BATCH,
                num_train_epochs=1,
                save_strategy="no",
                disable_tqdm=True,
            ),
            transformers.DataCollatorForTokenClassification(tokenizer, **padding),
            [dict(row, labels=[0] * len(row.input_ids)) for row in rows],
            callbacks=[Clock()],
        ).train()
    return _steady(times)


def _alone(run: Callable[..., float], *arguments: Any, **options: Any) -> float:
    """In a process of its own, since our trainer tunes its process's allocator."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
        return process.submit(run, *arguments, **options).result()


def train(sentences: Sequence[Example], args: argparse.Namespace) -> dict[str, float]:
    """The default recipe, and `standard`, which trains every weight as the others do. The slower, the fewer steps."""
    padded = {"padding": "max_length", "max_length": TEXTBOOK_LENGTH}
    runs = {
        "quandian": lambda: _alone(_train_ours, sentences[: 30 * BATCH], "auto"),
        "standard": lambda: _alone(_train_ours, sentences[: 30 * BATCH], "standard"),
        "transformers": lambda: _alone(_train_theirs, sentences[: 6 * BATCH]),
        "textbook": lambda: _alone(_train_theirs, sentences[: 3 * BATCH], **padded),
    }
    return _ratios(runs, args.rounds)


def _predict(texts: Sequence[str], args: argparse.Namespace, *, textbook: bool) -> dict[str, float]:
    (tokenizer, model), ours = _plain(), methods.load(args.model)
    tokenizer.model_max_length = 512
    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple", stride=40
    )
    few = list(texts[: len(texts) // 4])

    @torch.no_grad()
    def by_the_book() -> None:
        model(**tokenizer(few[:BATCH], padding="max_length", max_length=TEXTBOOK_LENGTH, return_tensors="pt"))

    runs = {
        "quandian": lambda: _rate(len(texts), lambda: ours.predict(texts)),
        "transformers": lambda: _rate(len(few), lambda: pipeline(few, batch_size=BATCH)),
    }
    return _ratios(runs | ({"textbook": lambda: _rate(BATCH, by_the_book)} if textbook else {}), args.rounds)


def predict(sentences: Sequence[Example], args: argparse.Namespace) -> dict[str, float]:
    return _predict([example.text for example in sentences[:256]], args, textbook=True)


def predict_long(sentences: Sequence[Example], args: argparse.Namespace) -> dict[str, float]:
    texts = [example.text for example in load(DATA / "cmeee/CMeEE_dev.json") if len(example.text) > 150]
    return _predict(texts[:32], args, textbook=False)


def one_sentence(sentences: Sequence[Example], args: argparse.Namespace) -> dict[str, float]:
    """Through `predict` over HTTP, beside the pipeline's bare call. No sentence comes twice, so none is cached."""
    tokenizer, model = _plain()
    pipeline = transformers.pipeline(
        "token-classification", model, tokenizer=tokenizer, aggregation_strategy="simple"
    )
    texts = (example.text for example in sentences)
    with tempfile.TemporaryDirectory() as home, serving(Path(home), options=["--web-processes=1"]) as site:
        site.command("adduser", "admin", "--admin")
        api = site.api("admin")
        project = api.post("projects/", {"name": "speed", "labels": ModelCard.load(args.model).labels})["id"]
        dev = [replace(example, split="dev") for example in sentences[-200:]]
        api.upload(project, b"".join(jsonl.write(dev, Counter())), use="annotations")
        with Path(shutil.make_archive(f"{home}/model", "zip", args.model)).open("rb") as file:
            api.finish(api.call("POST", f"projects/{project}/models/", files={"file": file}).json())
        api.post(f"projects/{project}/models/1/promote/")
        api.post(f"projects/{project}/predict/", {"texts": "热身"})
        runs = {
            "quandian": lambda: _rate(
                1, lambda: api.post(f"projects/{project}/predict/", {"texts": next(texts)})
            ),
            "transformers": lambda: _rate(1, lambda: pipeline(next(texts))),
        }
        return _ratios(runs, 60)


def accuracy(sentences: Sequence[Example], args: argparse.Namespace) -> dict[str, float]:
    """F1 on dev.json as it is served, and in fp32."""
    test, served = load(DATA / "cluener/dev.json"), methods.load(args.model)
    figures = {"served": f1_of(test, served.predict(test))}
    with patch.object(devices, "has_bf16", bool):  # which says False
        figures["fp32"] = f1_of(test, Tagger.open(args.model).predict(test))
    return {name: round(100 * f1, 2) for name, f1 in figures.items()}


STEPS = {
    "train": train,
    "predict": predict,
    "predict-long": predict_long,
    "one-sentence": one_sentence,
    "accuracy": accuracy,
}


def main() -> None:
    keep_freed_memory()
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "model", type=Path, help="a folder that `python -m extraction train` made from CLUENER"
    )
    parser.add_argument("steps", nargs="+", choices=STEPS)
    parser.add_argument("--rounds", type=int, default=3)
    args = parser.parse_args()
    sentences = load(DATA / "cluener/train.json")
    random.Random(1).shuffle(sentences)
    for step in args.steps:
        print(json.dumps({"step": step} | STEPS[step](sentences, args)), flush=True)


if __name__ == "__main__":
    main()
