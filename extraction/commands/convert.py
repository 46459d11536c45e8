"""Convert a file to another format, on standard output."""

import sys
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable
from pathlib import Path

from extraction.formats import FORMATS, WRITERS, load, writer_for
from extraction.spans import Example


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path)
    parser.add_argument("--from", dest="source", choices=FORMATS, default="", help="recognised by default")
    parser.add_argument("--to", choices=WRITERS, default="jsonl")


def print_examples(examples: Iterable[Example], format_name: str = "jsonl") -> None:
    lost: Counter[str] = Counter()
    sys.stdout.buffer.writelines(writer_for(format_name)(examples, lost))
    for what, count in lost.items():
        print(f"Left out, as {format_name} cannot hold them: {what} ({count})", file=sys.stderr)


def run(args: Namespace) -> None:
    print_examples(load(args.file, args.source), args.to)
