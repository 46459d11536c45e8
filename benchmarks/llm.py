"""Whether a model beats the language model that taught it. Through a real server, on Resume, with a mock LLM."""

import argparse
import json
import random
import tempfile
from collections import Counter
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any

from benchmarks import DATA
from extraction.formats import jsonl, load
from extraction.quality.scores import score
from extraction.records import parse_answer
from extraction.spans import Example
from tools.live import Api, serving
from tools.mock_llm import MockLlm

MISSED, MISLABELLED, CUT_SHORT = 0.10, 0.05, 0.05  # of the entities
INVENTED = 0.10  # of the texts get three characters marked at random


def noisy(truth: dict[str, Example], labels: list[str], seed: int, habits: bool, text: str) -> dict[str, Any]:
    """Answer from the corpus, with errors. With `habits`, a wording gets the same error wherever it stands."""
    rng, named = random.Random(f"{seed} {text}"), []
    for span in truth[text].entities:
        wording, label = text[span.start : span.end], span.label
        dice = random.Random(f"{seed} {wording}") if habits else rng
        fate = dice.random()
        if fate < MISLABELLED:
            label = dice.choice([other for other in labels if other != label])
        elif fate < MISLABELLED + CUT_SHORT:
            wording = wording[:-1]
        elif fate < MISLABELLED + CUT_SHORT + MISSED:
            continue
        named.append({"text": wording, "label": label})
    if rng.random() < INVENTED:
        start = rng.randrange(len(text))
        named.append({"text": text[start : start + 3], "label": rng.choice(labels)})
    return {"entities": named}


def _lines(examples: list[Example]) -> bytes:
    return b"".join(jsonl.write((replace(each, id=None, meta={}) for each in examples), Counter()))


def trial(api: Api, args: argparse.Namespace, *, habits: bool) -> dict[str, Any]:
    """From raw text to a model with no label by a person. Both are then scored on the corpus's test part."""
    train, test = (
        {each.text: each for each in load(DATA / f"resume/{part}.char.bmes")} for part in ("train", "test")
    )
    pool = random.Random(args.seed).sample(
        [each for text, each in train.items() if text not in test], args.size
    )
    labels = sorted({span.label for each in train.values() for span in each.entities})
    settings = {"feedback_doubtful": 0, "feedback_random": 0, "quick_learner": False}
    project = api.post("projects/", {"name": f"habits: {habits}", "labels": labels, "settings": settings})[
        "id"
    ]
    path = f"projects/{project}/"
    api.upload(project, _lines(pool), use="text")
    with MockLlm(partial(noisy, train | test, labels, args.seed, habits)).serving() as mock:
        endpoint = api.post("llm/endpoints/", {"url": mock.url, "model": "mock"})
        api.call("PATCH", f"{path}llm/", json={"endpoint": endpoint["id"]})
        run = api.finish(api.post(f"{path}llm-suggestions/", {"purpose": "all"}))
        version = api.finish(api.post(f"{path}retrain/", {"recipe": args.recipe, "llm": True}))
        served = api.post(f"{path}predict/", {"texts": list(test), "store": False})
        file = {"file": ("test.jsonl", _lines(list(test.values())))}
        api.finish(
            api.call("POST", f"{path}imports/", files=file, data={"as": "annotations", "split": "dev"}).json()
        )
        tried = api.finish(api.post(f"{path}llm/tries/", {"dev": True, "size": 1000}))
    guesses = [
        Example(t).with_answer(parse_answer(t, row)) for t, row in zip(test, served["results"], strict=True)
    ]
    return {
        "errors": "by wording" if habits else "independent",
        "taught": version["llm_documents"],
        "requests": run["requests"],
        "test": [tried["documents"], len(test)],
        "mock_f1": tried["f1"],
        "model_f1": score(list(test.values()), guesses)["strict"]["f1"],
        "calibrated": served["calibrated"],
    }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--size", type=int, default=1000, help="sentences in the pool")
    parser.add_argument("--recipe", default="quick")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, serving(Path(folder)) as site:
        site.command("adduser", "admin", "--admin")
        api = site.api("admin")
        for habits in (False, True):
            print(json.dumps(trial(api, args, habits=habits)), flush=True)


if __name__ == "__main__":
    main()
