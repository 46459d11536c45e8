"""Compare methods on k-shot samples of a labelled file."""

import sys
from argparse import ArgumentParser, Namespace
from collections import defaultdict
from functools import partial
from pathlib import Path

from tqdm import tqdm

from extraction.commands.events import errors_as_events, print_event
from extraction.commands.train import add_data_arguments, draw, read_training_data
from extraction.errors import Refused, gettext_noop
from extraction.models.presets import DEFAULT_COMPARISON, METHOD_RECIPES
from extraction.selection.plot import svg

_ = gettext_noop


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("train", type=Path, help="to draw the samples from")
    parser.add_argument("--test", dest="dev", type=Path, help="to score on; by default TRAIN's dev records")
    add_data_arguments(parser)
    parser.add_argument("--methods", nargs="+", choices=METHOD_RECIPES, default=DEFAULT_COMPARISON)
    parser.add_argument(
        "--shots", nargs="+", type=int, default=[5, 10, 20, 50], help="entities of each label"
    )
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--limit", type=int, help="texts to score; all by default")
    parser.add_argument("--seq2seq", default="", help="the model for the encoder-decoder methods")
    parser.add_argument("--plot", type=Path, default=Path("comparison.svg"))


def run(args: Namespace) -> None:
    """Print a row for each method and number of shots, and plot them."""
    with (
        errors_as_events(args.events),
        tqdm(total=100, disable=args.events or None, bar_format="{l_bar}{bar}| {elapsed}") as bar,
    ):
        data = read_training_data(args)
        if not data.dev or min(args.seeds, *args.shots) < 1:
            raise Refused(
                "nothing_to_score",
                _("A comparison needs labelled texts to score on, and at least one shot and seed."),
            )

        from extraction.models.few_shot.k_shot import compare

        chosen = {
            name: {"encoder": args.encoder if METHOD_RECIPES[name].serves else args.seq2seq}
            for name in args.methods
        }
        report = print_event if args.events else partial(draw, bar)
        lines: dict[str, list[tuple[float, float]]] = defaultdict(list)
        for row in compare(data, data.dev[: args.limit], chosen, args.shots, args.seeds, report):
            if args.events:
                print_event({"row": row})
                continue
            if not lines:
                bar.write(
                    f"{'method':<12}{'shots':>6}{'texts':>7}{'F1':>7}{'spread':>8}{'train, s':>10}{'texts/s':>9}"
                )
            spread = "" if row["spread"] is None else f"±{100 * row['spread']:.1f}"
            costs = f"{row['train_seconds']:>10.1f}{row['texts_a_second']:>9.1f}"
            bar.write(
                f"{row['method']:<12}{row['shots']:>6}{row['texts']:>7.0f}{100 * row['f1']:>7.1f}{spread:>8}{costs}"
            )
            sys.stdout.flush()
            lines[row["method"]].append((row["shots"], 100 * row["f1"]))
    if lines:
        args.plot.write_text(svg({"shots": lines}), encoding="utf-8")
