"""How much of a corpus people must read, through a real server, with the corpus's labels as a faultless team."""

import argparse
import json
import random
import tempfile
import time
from collections import Counter
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

from benchmarks import DATA
from extraction.formats import jsonl, load
from extraction.quality.corrections import corrections
from extraction.records import dump_answer, parse_record
from extraction.spans import Example
from tools.live import Api, serving

CORPORA = {"resume": "resume/*.bmes", "uner-zh": "uner-zh/*.iob2", "cluener": "cluener/train.json"}


def read_corpus(name: str, size: int, seed: int) -> list[Example]:
    """Give so many of a corpus's distinct sentences, shuffled."""
    by_text = {each.text: each for path in sorted(DATA.glob(CORPORA[name])) for each in load(path)}
    examples = [replace(each, id=n, meta={}) for n, each in enumerate(by_text.values())]
    random.Random(seed).shuffle(examples)
    return examples[:size]


class Trial:
    """One project, which starts from some labelled sentences and has the rest in its pool."""

    def __init__(self, api: Api, name: str, corpus: list[Example], recipe: str, first: int = 0) -> None:
        self.api, self.truth = api, {each.text: each.answer for each in corpus}
        labels = sorted({span.label for each in corpus for span in each.entities})
        self.id = api.post("projects/", {"name": name, "labels": labels})["id"]
        self.path = f"projects/{self.id}/"
        api.post(f"{self.path}recipes/", {"name": "ours", "options": {"base": recipe}, "chosen": True})
        for part, use in ((corpus[:first], "annotations"), (corpus[first:], "text")):
            if part:
                api.upload(self.id, b"".join(jsonl.write(part, Counter())), use=use)

    def batches(self) -> list[dict[str, Any]]:
        return list(self.api.get(f"{self.path}batches/")["results"])

    def work(self) -> None:
        """Do the tasks of every open batch."""
        while any(each["state"] in ("labelling", "checking") for each in self.batches()):
            task = self.api.post(f"{self.path}next/?kind=check")
            while task:
                answer = dump_answer(self.truth[task["document"]["text"]])
                task = self.api.post(f"tasks/{task['id']}/submit/", answer)["next"]
                task = task if task and task["batch"] else None  # the pool's own next one waits

    def first_model(self, model: bytes, seed: int) -> bytes:
        """Serve this model, or train one if there is none. No feedback batch follows, as no retrain would use it."""
        api, path = self.api, self.path
        api.call("PATCH", path, json={"settings": {"feedback_doubtful": 0, "feedback_random": 0}})
        if not model:
            api.finish(api.post(f"{path}retrain/", {"seed": seed}), 4 * 3600)
            return api.call("GET", f"{path}models/1/download/").content
        reply = api.call("POST", f"{path}models/", files={"file": ("model.zip", model)})
        api.post(f"{path}models/{api.finish(reply.json())['model']}/promote/")
        return model

    def once(self, bar: float) -> None:
        self.api.finish(self.api.post(f"{self.path}auto-label/", {"max_error": bar}))
        self.work()

    def in_rounds(self, bar: float, size: int | None) -> None:
        order = {"max_error": bar} | ({"size": size} if size else {})
        self.api.call("PUT", f"{self.path}auto-label/rounds/", json=order)
        while (rounds := self.api.get(f"{self.path}auto-label/rounds/"))["running"]:
            self.work()
            time.sleep(2)
        if rounds["problem"]:
            raise RuntimeError(rounds["problem"])

    def figures(self) -> dict[str, Any]:
        """What no machine batch took is left for people to read."""
        shown, taken, batches = [], 0, sorted(self.batches(), key=lambda each: each["id"])
        for batch in batches:
            if batch["kind"] == "machine":
                lines = self.api.call("GET", f"{self.path}export/?batch={batch['id']}&review=machine").content
                own = (
                    [parse_record(json.loads(line)) for line in lines.splitlines()]
                    if batch["state"] == "accepted"
                    else []
                )
                found = [corrections(each.answer, self.truth[each.text]) for each in own]
                real = (
                    sum(each.errors for each in found) / sum(each.entities for each in found) if own else None
                )
                check, taken = batch["spot_check"], taken + len(own)
                shown.append(
                    {name: batch[name] for name in ("state", "size")}
                    | {name: check[name] for name in ("sample", "rate", "upper_bound")}
                    | {"real_rate": real}
                )
        return {
            "documents": len(self.truth),
            "share_read": round(1 - taken / len(self.truth), 3),
            "rounds": [each["size"] for each in batches if each["kind"] != "machine"],
            "models": len(self.api.get(f"{self.path}models/")["results"]),
            "batches": shown,
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", choices=CORPORA)
    parser.add_argument("--size", type=int, default=5000, help="sentences, at most")
    parser.add_argument("--bars", type=float, nargs="+", default=[0.05, 0.10])
    parser.add_argument(
        "--ways",
        nargs="+",
        choices=("once", "rounds"),
        default=["once", "rounds"],
        help="one machine batch after --first labels; or rounds, from raw text with the default settings",
    )
    parser.add_argument(
        "--first", type=int, default=300, help="sentences that people label first, for `once`"
    )
    parser.add_argument(
        "--round-size", type=int, help="sentences for people in a round; by default the product's"
    )
    parser.add_argument("--recipe", default="auto")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    corpus = read_corpus(args.corpus, args.size, args.seed)
    with tempfile.TemporaryDirectory() as home, serving(Path(home)) as site:
        site.command("adduser", "admin", "--admin")
        api, model = site.api("admin"), b""
        api.http.headers["Connection"] = "close"  # or a pause may end just as the server drops an idle one
        for way, bar in product(args.ways, args.bars):
            trial = Trial(api, f"{way} {bar}", corpus, args.recipe, args.first if way == "once" else 0)
            if way == "once":
                model = trial.first_model(model, args.seed)  # every bar starts from the same one
                trial.once(bar)
            else:
                trial.in_rounds(bar, args.round_size)
            conditions = {"corpus": args.corpus, "recipe": args.recipe, "way": way, "bar": bar}
            print(json.dumps(conditions | trial.figures()), flush=True)


if __name__ == "__main__":
    main()
