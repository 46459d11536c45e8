"""Compare ways of choosing what to label, with a labelled file as the annotator."""

from argparse import ArgumentParser, Namespace
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import fmean

from extraction.errors import Refused
from extraction.formats import load
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import read_recipe
from extraction.selection.plot import svg
from extraction.selection.simulation import STRATEGIES, simulate


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    about = "; ".join(f"{name}: {what}" for name, what in STRATEGIES.items())
    parser.add_argument("pool", type=Path)
    parser.add_argument("--test", type=Path, required=True)
    parser.add_argument(
        "--strategies", nargs="+", choices=STRATEGIES, default=["random", "spread"], help=about
    )
    parser.add_argument(
        "--sizes", nargs="+", type=int, default=[100, 200, 400, 800], help="texts labelled at each point"
    )
    parser.add_argument(
        "--dev", type=int, default=200, help="texts set aside for calibration, at most a fifth"
    )
    parser.add_argument("--limit", type=int, default=2000, help="texts of the file to use")
    parser.add_argument("--recipe", default="quick")
    parser.add_argument("--encoder", default="")
    parser.add_argument("--seeds", type=int, default=1, help="runs to average")
    parser.add_argument("--plot", type=Path, default=Path("simulation.svg"))


def run(args: Namespace) -> None:
    """Print and plot each strategy's learning curve."""
    labelled, test = [e for e in load(args.pool) if e.labelled][: args.limit], load(args.test)
    dev = min(args.dev, len(labelled) // 5)
    sizes = sorted({min(size, len(labelled) - dev) for size in args.sizes})
    if sizes[0] < 1 or args.seeds < 1 or dev < 0:
        raise Refused("bad_sizes", "The pool needs labelled texts, and --sizes and --seeds start at 1.")
    recipe = read_recipe(args.recipe)
    recipe = replace(recipe, encoder=args.encoder or recipe.encoder)

    from extraction.models.quick import fit_quickly
    from extraction.models.training.pipeline import train

    learn = fit_quickly if recipe.is_quick else train
    panels: dict[str, dict[str, list[tuple[float, float]]]] = defaultdict(lambda: defaultdict(list))
    print(f"{'strategy':<10}{'asked':>8}{'corrections':>13}{'F1':>7}")
    for strategy in args.strategies:
        runs = []
        for seed in range(args.seeds):
            fit = partial(learn, recipe=replace(recipe, seed=seed))
            stages = simulate(labelled, strategy, sizes, fit, dev=dev, seed=seed)
            runs.append([(s.asked, s.corrections, 100 * f1_of(test, s.model.predict(test))) for s in stages])
        for points in zip(*runs, strict=True):
            asked, corrections, f1 = map(fmean, zip(*points, strict=True))
            print(f"{strategy:<10}{asked:>8.0f}{corrections:>13.0f}{f1:>7.1f}", flush=True)
            panels["texts or questions"][strategy].append((asked, f1))
            panels["corrections"][strategy].append((corrections, f1))
    args.plot.write_text(svg(panels), encoding="utf-8")
