"""Score predictions against the right answers."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from extraction.errors import Refused
from extraction.formats import load
from extraction.quality.scores import TallyFigures, score


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("gold", type=Path)
    parser.add_argument("predicted", type=Path)
    parser.add_argument("--json", action="store_true")


def _row(name: str, tally: TallyFigures) -> str:
    ratios = (
        "n/a" if ratio is None else f"{ratio:.4f}"
        for ratio in (tally["precision"], tally["recall"], tally["f1"])
    )
    return "".join(f"{cell:>10}" for cell in (*ratios, tally["found"], tally["expected"])) + f"  {name}"


def run(args: Namespace) -> None:
    """Print the scores, in all, by label, length, category and attribute."""
    gold, predicted = load(args.gold), load(args.predicted)
    if len(gold) != len(predicted):
        message = "The files have %(gold)s and %(predicted)s records. They must hold the same texts."
        raise Refused("different_texts", message, gold=len(gold), predicted=len(predicted))
    for truth, guess in zip(gold, predicted, strict=True):
        if truth.text != guess.text:
            raise Refused("different_texts", "The predicted text is not the gold one.").at(line=guess.line)
    scores = score(gold, predicted)
    if args.json:
        print(json.dumps(scores, ensure_ascii=False))
        return
    print("".join(f"{title:>10}" for title in ("precision", "recall", "F1", "found", "expected")))
    for kind in ("strict", "lenient", "token", "relations"):
        print(_row(kind, scores[kind]))
    if "categories" in scores:
        print(_row("categories", scores["categories"]))
    groups = {
        "label": scores["labels"],
        "length": scores["lengths"],
        "category": scores.get("category_labels"),
    }
    for prefix, group in groups.items():
        if group:
            print("", *(_row(f"{prefix} {name}", tally) for name, tally in group.items()), sep="\n")
    for name, about in scores.get("attributes", {}).items():
        print(
            f"\nattribute {name}: right on {about['accuracy']:.4f} of {about['entities']} rightly found entities"
        )
        print(*(_row(f"{name} = {value}", tally) for value, tally in about["values"].items()), sep="\n")
