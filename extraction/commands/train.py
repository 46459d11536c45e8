"""Train a model folder on a labelled file."""

import sys
from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Any, TypedDict

from pydantic import TypeAdapter
from tqdm import tqdm

from extraction.commands.events import errors_as_events, print_event
from extraction.errors import Refused
from extraction.formats import load
from extraction.models.card import CategoryGroup
from extraction.models.presets import DEFAULT_RECIPE, RECIPES, read_recipe
from extraction.models.registry import METHODS
from extraction.models.training.auto_config import REASONS
from extraction.models.training.data import TrainingData
from extraction.models.training.events import TrainingEvent
from extraction.models.training.schema import ChoiceAttribute
from extraction.process import return_freed_memory
from extraction.spans import Example


class Knowledge(TypedDict, total=False):
    rules: list[dict[str, Any]]
    allowed: dict[str, list[tuple[str, str]]]
    definitions: dict[str, str]
    categories: list[CategoryGroup]
    attributes: dict[str, dict[str, ChoiceAttribute]]


def add_data_arguments(parser: ArgumentParser) -> None:
    """Declare the options that name what is trained on."""
    parser.add_argument("--pool", type=Path, help="unlabelled texts, for recipes that read them")
    parser.add_argument("--answers", type=Path, help="answers to one-span questions")
    parser.add_argument(
        "--joint", type=Path, help="a related labelled file, learned beside TRAIN on one encoder"
    )
    parser.add_argument(
        "--knowledge", type=Path, help="JSON with the project's rules and schema; see docs/recipes.md"
    )
    parser.add_argument("--encoder", default="", help="a hub name or a folder; by default chosen by language")
    parser.add_argument("--events", action="store_true", help="report progress and errors as JSON lines")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument(
        "train", type=Path, help="records marked as dev are held out, and gold ones are not read"
    )
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument("--dev", type=Path, help="for the score and for calibration")
    parser.add_argument(
        "--recipe", default=DEFAULT_RECIPE, help=f"{', '.join(RECIPES | METHODS)}, or a .json file of options"
    )
    parser.add_argument("--seed", type=int)
    add_data_arguments(parser)
    parser.add_argument("--start-from", type=Path, help="a related task's model folder, to start from")
    parser.add_argument(
        "--after", type=Path, help="the last model of this data; if work was only added, it goes on from that"
    )
    parser.add_argument(
        "--checkpoints", type=Path, help="a folder that lets the same command resume after a crash"
    )


def draw(bar: Any, event: TrainingEvent) -> None:
    """Show an event on the progress bar."""
    bar.set_description(event["stage"], refresh=False)
    bar.update(100 * event["progress"] - bar.n)
    if "loss" in event:
        f1 = "" if event["f1"] is None else f", dev F1 {event['f1']:.3f}"
        bar.write(f"step {event['step']}: loss {event['loss']:.3f}{f1}, O {event['outside']:.0%}", sys.stderr)


def _learnable(examples: Iterable[Example]) -> list[Example]:
    return [example for example in examples if example.split in ("", "pool") and not example.near_dev]


def read_training_data(args: Namespace) -> TrainingData:
    """Read the files that the options name."""
    train = load(args.train)
    dev = load(args.dev) if args.dev else [example for example in train if example.split == "dev"]
    try:
        knowledge = (
            TypeAdapter(Knowledge).validate_json(args.knowledge.read_bytes())
            if args.knowledge
            else Knowledge()
        )
    except ValueError as error:
        raise Refused(
            "bad_knowledge",
            "%(name)s is not the JSON that docs/recipes.md describes.",
            name=str(args.knowledge),
        ) from error
    pool, answers, joint = (
        _learnable(load(path)) if path else [] for path in (args.pool, args.answers, args.joint)
    )
    answers = [replace(answer, settled=answer.meta.get("settled") or ()) for answer in answers]
    return TrainingData(_learnable(train), dev, pool, answers, joint, **knowledge)


def make_empty_folder(out: Path) -> None:
    """Make the folder that a command fills, refusing one that holds anything."""
    out.mkdir(parents=True, exist_ok=True)
    if any(out.iterdir()):
        raise Refused("folder_not_empty", "%(out)s is not empty. Name a new folder.", out=str(out))


def _train(args: Namespace) -> None:
    make_empty_folder(args.out)
    recipe = read_recipe(args.recipe)
    recipe = recipe.changed(
        {"encoder": args.encoder or recipe.encoder, "seed": recipe.seed if args.seed is None else args.seed}
    )
    data = replace(read_training_data(args), start_from=args.start_from, after=args.after)
    if args.checkpoints:
        args.checkpoints.mkdir(parents=True, exist_ok=True)

    from extraction.models import methods
    from extraction.models.inference.onnx_export import add_graphs

    with tqdm(
        total=100, disable=args.events or None, bar_format="{l_bar}{bar}| {elapsed}<{remaining}"
    ) as bar:
        report = print_event if args.events else partial(draw, bar)
        model = methods.fit(data, recipe, report, checkpoints=args.checkpoints)
        report({"stage": "exporting", "progress": 0})
        model.save(args.out)
        card = model.card
        del model
        return_freed_memory()
        add_graphs(args.out, data.dev or data.examples)
    for reason in card.reasons:
        print(f"Chosen: {REASONS[reason]}", file=sys.stderr)
    if left_out := card.counts.get("entities_left_out"):
        print(f"Entities left out, as they overlap a longer one: {left_out}", file=sys.stderr)
    if not card.calibrated:
        print("Confidence is uncalibrated: give a larger --dev file.", file=sys.stderr)


def run(args: Namespace) -> None:
    """Train a model, and save its folder."""
    with errors_as_events(args.events):
        _train(args)
