"""Label a file with a model: one record a line, on standard output."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from tqdm import tqdm

from extraction.chunks import chunks
from extraction.commands.convert import print_examples
from extraction.formats import load
from extraction.models import methods
from extraction.spans import Example


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("model", type=Path)
    parser.add_argument("file", type=Path)


def run(args: Namespace) -> None:
    """Print each text with its predictions."""
    examples = load(args.file)

    tagger = methods.load(args.model)
    for chunk in chunks(tqdm(examples, disable=None), 40_000, lambda example: len(example.text)):
        found = tagger.predict(chunk)
        print_examples(
            Example(e.text, p.entities, p.relations, id=e.id, meta=e.meta)
            for e, p in zip(chunk, found, strict=True)
        )
