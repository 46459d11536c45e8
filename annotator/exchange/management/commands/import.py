import shutil
import tempfile
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.management import CommandError
from tqdm import tqdm

from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.exchange.imports.options import MIN_PASSAGE, OPTION_NAMES, SPLITS, USES
from annotator.exchange.imports.pipeline import create_import
from annotator.exchange.models import Upload
from annotator.jobs.models import Job
from annotator.jobs.runner import run_here
from annotator.projects.models import Project
from annotator.projects.services import create_project
from annotator.web.commands import SiteCommand
from extraction.commands.convert import add_reading_arguments
from extraction.formats import FORMATS, Source
from extraction.formats.losses import note_lines


class Command(SiteCommand):
    help = "Import files into a project, which is made as a solo project if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE", help="a file, a ZIP or a folder")
        parser.add_argument(
            "--as", dest="use", choices=USES, default="suggestions", help="what a file's labels become"
        )
        parser.add_argument("--split", choices=SPLITS, default="pool")
        parser.add_argument("--format", choices=FORMATS, default="", help="recognised by default")
        add_reading_arguments(parser)
        parser.add_argument("--trust-anyway", action="store_true", help="even if the file seems misread")
        parser.add_argument(
            "--label", action="append", default=[], metavar="OLD=NEW", help="OLD= ignores the label"
        )
        parser.add_argument("--passages", type=int, default=0, metavar="SIZE", help="split long documents")
        parser.add_argument(
            "--clean", action="store_true", help="remove stray blanks, and narrow wide letters"
        )
        parser.add_argument("--mask", action="store_true", help="mask ID numbers and phone numbers")
        parser.add_argument("--mask-names", type=Path, metavar="FILE", help="and these names, one a line")

    def run(self, *, project: str, files: list[Path], mask_names: Path | None, **options: Any) -> None:
        for path in files:
            path.stat()  # a mistyped name should stop it before anything is made
        if not all("=" in pair for pair in options["label"]):
            raise CommandError("Write --label as OLD=NEW.")
        if options["passages"] and options["passages"] < MIN_PASSAGE:
            raise CommandError(f"Give --passages {MIN_PASSAGE} characters or more.")
        options["labels"] = dict(pair.split("=", 1) for pair in options["label"])
        options["names"] = [line for _number, line in Source(mask_names).lines()] if mask_names else []
        target = Project.objects.filter(name=project).first() or create_project(
            name=project, mode="solo", creator=None
        )
        for path in files:
            job = self._job(target, path, {name: options[name] for name in OPTION_NAMES})
            try:
                self._report(path, self._run(job))
            finally:
                Upload.objects.filter(pk=job.params["upload"]).update(project=None)
                clear_abandoned_imports()

    def _job(self, project: Project, path: Path, options: dict[str, Any]) -> Job:
        with tempfile.TemporaryDirectory() as folder:
            if path.is_dir():
                path = Path(shutil.make_archive(f"{folder}/{path.resolve().name}", "zip", path))
            with path.open("rb") as file:
                return create_import(project=project, creator=None, file=File(file, path.name), **options)

    def _run(self, job: Job) -> dict[str, Any]:
        with tqdm(total=100, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:

            def watch(stage: str, share: float) -> None:
                bar.n = round(100 * share)
                bar.set_description(stage)

            return run_here(job, watch)

    def _report(self, path: Path, result: dict[str, Any]) -> None:
        counts = [f"{result[name]} {name}" for name in ("added", "skipped", "entities")]
        counts += [
            f"{result[name]} {name}"
            for name in ("relations", "categories", "updated", "passages", "disputed", "rules")
            if result.get(name)
        ]
        labels = f"; new labels: {', '.join(result['labels_created'])}" if result["labels_created"] else ""
        self.stdout.write(f"{path.name}: {', '.join(counts)}{labels}")
        for line in [
            *note_lines(result["notes"]),
            *(f"Skipped. {bad['message']}" for bad in result.get("bad_lines", ())),
        ]:
            self.stderr.write(line, str)
