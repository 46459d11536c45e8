import shutil
import sys
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError

from annotator.exchange.exports import SCOPES, Export
from annotator.projects.models import Project
from annotator.web.commands import SiteCommand
from extraction.formats import WRITERS
from extraction.formats.losses import describe, note_lines


class Command(SiteCommand):
    help = "Write a project's dataset to standard output."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("--scope", choices=SCOPES, default="accepted")
        parser.add_argument("--format", choices=WRITERS, default="jsonl")
        parser.add_argument("--no-machine", action="store_true", help="leave out what a machine labelled")
        parser.add_argument("--entity-text", action="store_true", help="in JSONL, give each entity its text")
        parser.add_argument("--out", type=Path, help="a file instead of standard output")

    def run(self, *, project: str, scope: str, format: str, out: Path | None, **options: Any) -> None:
        if not (found := Project.objects.filter(name=project).first()):
            names = ", ".join(Project.objects.filter(deleted=False).values_list("name", flat=True)) or "none"
            raise CommandError(f"There is no project named {project}. The projects are: {names}.")
        export = Export(
            found, scope, format, machine=not options["no_machine"], entity_text=options["entity_text"]
        )
        export.log(None)
        if out:
            # Whole before it is opened, so that an export that fails leaves an earlier file as it was.
            with export.as_file() as whole, out.open("wb") as file:
                shutil.copyfileobj(whole, file)
        else:
            sys.stdout.buffer.writelines(export.pieces())
        for line in note_lines(describe(export.lost)):
            self.stderr.write(line, str)
