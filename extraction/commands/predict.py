"""Label a file with a model: one record a line, on standard output."""

import sys
from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

import extraction
from extraction import exact_json
from extraction.formats import load


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)


def run(args: Namespace) -> None:
    """Print each text with its predictions."""
    examples, model = load(args.file), extraction.load(args.model)
    texts = ({"id": each.id, "text": each.text, "meta": each.meta} for each in tqdm(examples, disable=None))
    sys.stdout.buffer.writelines(exact_json.dumps(record) + b"\n" for record in model.stream(texts))
