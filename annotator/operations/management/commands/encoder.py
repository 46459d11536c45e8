import shutil
from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from django.core.management import CommandError
from tqdm import tqdm

from annotator.web.commands import SiteCommand
from extraction.models.encoding.hub import fetch


class Command(SiteCommand):
    help = "Fetch an encoder into a folder, to carry to a network without the internet."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument(
            "name", nargs="?", default="google-bert/bert-base-chinese", help="its name on the hub"
        )
        parser.add_argument("--out", type=Path, required=True, help="a new folder")

    def run(self, *, name: str, out: Path, **options: Any) -> None:
        if out.exists() and any(out.iterdir()):
            raise CommandError(f"{out} is not empty. Name a new folder.")
        with tqdm(total=100, desc=name, disable=None, leave=False) as bar:

            def show(share: float) -> None:
                bar.update(round(100 * share) - bar.n)

            folder = fetch(name, show)
        shutil.copytree(folder, out, dirs_exist_ok=True)  # the hub's cache holds links; this copies the files
        self.stdout.write(f"Copy {out} to each worker's machine, and set QUANDIAN_ENCODER to its path there.")
