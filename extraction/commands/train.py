"""Train a model folder on a labelled file."""

import json
import sys
from argparse import ArgumentParser, Namespace
from dataclasses import replace
from pathlib import Path
from typing import Any

from tqdm import tqdm

from extraction.errors import Refused
from extraction.formats import load
from extraction.models.recipes import DEFAULT_RECIPE, RECIPES, recipe_named


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "train", type=Path, help="records marked as dev are held out, and gold ones are not read"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--dev", type=Path, help="for the score and for calibration")
    parser.add_argument("--recipe", choices=RECIPES, default=DEFAULT_RECIPE)
    parser.add_argument("--encoder", default="", help="a hub name or a folder; by default chosen by language")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--events", action="store_true", help="report progress and errors as JSON lines")


def _print_event(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def _draw(bar: Any, event: dict[str, Any]) -> None:
    bar.set_description(event["stage"], refresh=False)
    bar.update(100 * event["progress"] - bar.n)
    if "loss" in event:
        f1 = "" if event["f1"] is None else f", dev F1 {event['f1']:.3f}"
        bar.write(f"step {event['step']}: loss {event['loss']:.3f}{f1}, O {event['outside']:.0%}", sys.stderr)


def _train(args: Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    if any(args.out.iterdir()):
        raise Refused("folder_not_empty", "%(out)s is not empty. Name a new folder.", out=str(args.out))
    examples = load(args.train)
    dev = load(args.dev) if args.dev else [example for example in examples if example.split == "dev"]
    examples = [example for example in examples if example.split in ("", "pool")]
    recipe = replace(recipe_named(args.recipe), encoder=args.encoder, seed=args.seed)

    from extraction.models.training import train

    with tqdm(
        total=100, disable=args.events or None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        tagger = train(
            examples, dev, recipe, _print_event if args.events else lambda event: _draw(bar, event)
        )
    tagger.save(args.out)
    if left_out := tagger.card.counts["entities_left_out"]:
        print(f"Entities left out, as they overlap a longer one: {left_out}", file=sys.stderr)
    if not tagger.card.calibrated:
        print("Confidence is uncalibrated: give a larger --dev file.", file=sys.stderr)


def run(args: Namespace) -> None:
    try:
        _train(args)
    except Refused as error:
        if args.events:
            _print_event({"error": error.to_json()})
        raise
