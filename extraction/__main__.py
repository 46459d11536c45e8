"""python -m extraction: the commands that need no database."""

import argparse
import sys

from extraction.commands import compare, convert, export, predict, score, simulate, train
from extraction.errors import Refused
from extraction.process import keep_freed_memory, set_torch_defaults


def main(argv: list[str] | None = None) -> None:
    """Run the command that the arguments name."""
    parser = argparse.ArgumentParser(
        prog="python -m extraction", description="Entities in text, file to file."
    )
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for module in (convert, train, predict, export, score, simulate, compare):
        command = commands.add_parser(module.__name__.rpartition(".")[2], help=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run, trains=module in (train, simulate, compare))
    args = parser.parse_args(argv)
    set_torch_defaults()
    if args.trains:
        keep_freed_memory()
    try:
        args.run(args)
    except Refused as error:
        sys.exit(error.report())
    except BrokenPipeError:
        sys.exit(1)
    except OSError as error:
        sys.exit(f"{error.filename}: {error.strerror}")


if __name__ == "__main__":
    main()
