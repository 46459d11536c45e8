from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.files import File
from tqdm import tqdm

from annotator.exchange.importing import SPLITS, USES, clear_abandoned_imports, create_import
from annotator.jobs.running import run_here
from annotator.projects.models import Project
from annotator.projects.services import create_project
from annotator.web.commands import SiteCommand
from extraction.formats import FORMATS


class Command(SiteCommand):
    help = "Import files into a project, which is made as a solo project if it is new."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("project")
        parser.add_argument("files", nargs="+", type=Path, metavar="FILE")
        parser.add_argument(
            "--as", dest="use", choices=USES, default="suggestions", help="what a file's labels become"
        )
        parser.add_argument("--split", choices=SPLITS, default="pool")
        parser.add_argument("--format", choices=FORMATS, default="", help="recognised by default")
        parser.add_argument("--encoding", default="", help="recognised by default")

    def run(self, *, project: str, files: list[Path], **options: Any) -> None:
        for path in files:
            path.open("rb").close()  # a mistyped name should stop it before anything is made
        target = Project.objects.filter(name=project).first() or create_project(
            name=project, mode="solo", creator=None
        )
        try:
            for path in files:
                self._import(
                    target, path, {name: options[name] for name in ("use", "split", "format", "encoding")}
                )
        finally:
            clear_abandoned_imports()

    def _import(self, project: Project, path: Path, options: dict[str, str]) -> None:
        with path.open("rb") as file:
            job = create_import(project=project, creator=None, file=File(file, path.name), **options)
        with tqdm(total=100, disable=None, leave=False, bar_format="{l_bar}{bar}| {elapsed}") as bar:

            def watch(stage: str, share: float) -> None:
                bar.n = round(100 * share)
                bar.set_description(stage)

            result = run_here(job, watch)
        labels = f"; new labels: {', '.join(result['labels_created'])}" if result["labels_created"] else ""
        self.stdout.write(
            f"{path.name}: {result['added']} added, {result['skipped']} skipped, {result['entities']} entities{labels}"
        )
