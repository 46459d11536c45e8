"""Train a model folder on a labelled file."""

import json
import sys
from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path
from typing import Any

from tqdm import tqdm

from extraction.errors import Refused
from extraction.formats import load
from extraction.models.choosing import REASONS
from extraction.models.material import Material
from extraction.models.recipes import DEFAULT_RECIPE, RECIPES, read_recipe
from extraction.spans import Example


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "train", type=Path, help="records marked as dev are held out, and gold ones are not read"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--dev", type=Path, help="for the score and for calibration")
    parser.add_argument(
        "--recipe", default=DEFAULT_RECIPE, help=f"{', '.join(RECIPES)}, or a .json file of options"
    )
    parser.add_argument("--pool", type=Path, help="unlabelled texts, for recipes that read them")
    parser.add_argument("--answers", type=Path, help="answers to one-span questions")
    parser.add_argument(
        "--joint", type=Path, help="a related labelled file, learned beside TRAIN on one encoder"
    )
    parser.add_argument(
        "--knowledge", type=Path, help='JSON: {"rules": […], "allowed": {relation: [[head, tail]]}}'
    )
    parser.add_argument("--start-from", type=Path, help="a model folder to go on from")
    parser.add_argument(
        "--checkpoints", type=Path, help="a folder that lets the same command resume after a crash"
    )
    parser.add_argument("--encoder", default="", help="a hub name or a folder; by default chosen by language")
    parser.add_argument("--seed", type=int)
    parser.add_argument("--events", action="store_true", help="report progress and errors as JSON lines")


def _print_event(event: dict[str, Any]) -> None:
    print(json.dumps(event), flush=True)


def _draw(bar: Any, event: dict[str, Any]) -> None:
    bar.set_description(event["stage"], refresh=False)
    bar.update(100 * event["progress"] - bar.n)
    if "loss" in event:
        f1 = "" if event["f1"] is None else f", dev F1 {event['f1']:.3f}"
        bar.write(f"step {event['step']}: loss {event['loss']:.3f}{f1}, O {event['outside']:.0%}", sys.stderr)


def _learnable(path: Path | None) -> list[Example]:
    return [example for example in load(path) if example.split in ("", "pool")] if path else []


def _material(args: Namespace) -> Material:
    dev = load(args.dev) if args.dev else [example for example in load(args.train) if example.split == "dev"]
    try:
        knowledge = json.loads(args.knowledge.read_bytes()) if args.knowledge else {}
        rules, allowed = list(knowledge.get("rules", ())), dict(knowledge.get("allowed", {}))
    except (ValueError, TypeError, AttributeError) as error:
        raise Refused(
            "bad_knowledge", "%(name)s is not the JSON that --help describes.", name=str(args.knowledge)
        ) from error
    train, pool, answers, joint = map(_learnable, (args.train, args.pool, args.answers, args.joint))
    return Material(train, dev, pool, answers, joint, rules, allowed, args.start_from)


def _train(args: Namespace) -> None:
    args.out.mkdir(parents=True, exist_ok=True)
    if any(args.out.iterdir()):
        raise Refused("folder_not_empty", "%(out)s is not empty. Name a new folder.", out=str(args.out))
    recipe = read_recipe(args.recipe)
    recipe = recipe.changed(
        {"encoder": args.encoder or recipe.encoder, "seed": recipe.seed if args.seed is None else args.seed}
    )
    material = _material(args)
    if args.checkpoints:
        args.checkpoints.mkdir(parents=True, exist_ok=True)

    from extraction.models.training import train

    with tqdm(
        total=100, disable=args.events or None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        report = _print_event if args.events else partial(_draw, bar)
        tagger = train(material, recipe, report, checkpoints=args.checkpoints)
    tagger.save(args.out)
    for reason in tagger.card.reasons:
        print(f"Chosen: {REASONS[reason]}", file=sys.stderr)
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
