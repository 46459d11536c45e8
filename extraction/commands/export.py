"""Write a model as a folder that runs without torch or Quandian."""

import shutil
import tempfile
from argparse import ArgumentParser, Namespace
from pathlib import Path

from extraction.commands.events import errors_as_events
from extraction.commands.train import make_empty_folder
from extraction.formats import load
from extraction.models import methods
from extraction.models.serving.export import exported_files
from extraction.models.serving.files import runs_without_torch


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("model", type=Path, help="a folder that `train` made, or a version's download")
    parser.add_argument("--out", type=Path, required=True, help="a new or empty folder")
    parser.add_argument(
        "--dev",
        type=Path,
        help="for a model with no graphs yet: labelled texts on which to check a faster int8 one",
    )
    parser.add_argument("--events", action="store_true", help="report errors as JSON lines")


def _export(args: Namespace) -> None:
    card = methods.servable_card(args.model)
    make_empty_folder(args.out)
    with tempfile.TemporaryDirectory(dir=args.out) as scratch:
        graphs = args.model
        if not runs_without_torch(graphs):
            from extraction.models.inference.onnx_export import write_graphs

            write_graphs(args.model, graphs := Path(scratch), load(args.dev) if args.dev else ())
        for name, content in exported_files(graphs, card).items():
            (path := args.out / name).parent.mkdir(parents=True, exist_ok=True)
            if isinstance(content, bytes):
                path.write_bytes(content)
            else:
                shutil.copyfile(content, path)


def run(args: Namespace) -> None:
    """Write the folder, making the model's graphs first if it has none."""
    with errors_as_events(args.events):
        _export(args)
