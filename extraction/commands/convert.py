"""Convert a file to another format, on standard output."""

import shutil
import sys
import tempfile
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import fields
from pathlib import Path

from extraction.formats import FORMATS, WRITERS, BadLines, Hints, Source, read, writer_for
from extraction.formats.losses import describe, note_lines
from extraction.formats.unread import Doubts
from extraction.spans import Example


def add_reading_arguments(parser: ArgumentParser) -> None:
    """Declare the options that say how a file is read."""
    parser.add_argument("--encoding", default="", help="recognised by default")
    parser.add_argument("--column", default="", help="the text's column or field, by name or by number")
    parser.add_argument("--id-column", default="", help="a table's id column, by name or by number, or none")
    parser.add_argument("--category-column", default="", help="the column or field of categories")
    parser.add_argument("--header-row", type=int, default=0, help="the number of a table's header row")
    parser.add_argument("--headerless", action="store_true", help="a table's first row is data")
    parser.add_argument("--whole", action="store_true", help="a text file is one document, not one a line")
    parser.add_argument("--code-points", action="store_true", help="doccano's offsets are not UTF-16 units")
    parser.add_argument("--ends-included", action="store_true", help="an end is the entity's last character")
    parser.add_argument(
        "--tag-columns", default="", help="with a token a line, the columns to read, such as 2,3"
    )
    parser.add_argument(
        "--mapping", default="", help="for a list of entities, such as 'text=body; ends=included'"
    )
    parser.add_argument("--tags", default="", help="the names of numbered tags, such as O,B-PER,I-PER")
    parser.add_argument("--skip-bad", action="store_true", help="take the good lines of a file with bad ones")


def add_arguments(parser: ArgumentParser) -> None:
    """Declare the command's options."""
    parser.add_argument("file", type=Path, help="a file, a ZIP or a folder")
    parser.add_argument("--from", dest="source", choices=FORMATS, default="", help="recognised by default")
    parser.add_argument("--to", choices=WRITERS, default="jsonl")
    add_reading_arguments(parser)


def print_notes(notes: Mapping[str, int]) -> None:
    """Say on standard error what was left out."""
    for line in note_lines(describe(notes)):
        print(line, file=sys.stderr)


def print_examples(examples: Iterable[Example], format_name: str = "jsonl") -> None:
    """Write examples to standard output."""
    lost: Counter[str] = Counter()
    sys.stdout.buffer.writelines(writer_for(format_name)(examples, lost))
    print_notes(lost)


def run(args: Namespace) -> None:
    """Convert the file, or print nothing if it has a bad line."""
    hints = Hints(**{field.name: getattr(args, field.name) for field in fields(Hints)})
    source, bad = Source(args.file, encoding=args.encoding, hints=hints), BadLines()
    doubts = Doubts()

    def examples() -> Iterator[Example]:
        for example in bad.sift(read(source, args.source)):
            doubts.see(example)
            yield example

    with tempfile.TemporaryFile() as out:  # so that a file with a bad line prints nothing
        out.writelines(writer_for(args.to)(examples(), source.notes))
        bad.check(source.name, allowed=args.skip_bad)
        out.seek(0)
        shutil.copyfileobj(out, sys.stdout.buffer)
    if mapping := source.seen.get("mapping"):
        print(f"Mapping: {mapping}", file=sys.stderr)
    print_notes(source.notes)
    for question in doubts.questions({}, trusted=False):  # the notes have named what was not read
        print(question.explain(), file=sys.stderr)
    for error in bad.listed:
        print(f"Skipped. {error.explain()}", file=sys.stderr)
