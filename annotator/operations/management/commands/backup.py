from argparse import ArgumentParser
from pathlib import Path
from typing import Any
from zipfile import is_zipfile

from django.conf import settings
from django.core.management import CommandError

from annotator.operations.backups.create import back_up
from annotator.operations.backups.tables import applied_migrations
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Write the database and the stored files to one ZIP. The site may keep running."
    migrates = False  # a backup before an upgrade is of the old release

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)

    def run(self, *, file: Path, **options: Any) -> None:
        if not applied_migrations():
            raise CommandError(f"There is no site in {settings.HOME}. Set QUANDIAN_HOME or DATABASE_URL.")
        if file.is_dir() or not file.parent.is_dir():
            raise CommandError(f"{file} must name a file, in a folder that exists.")
        if file.is_file() and file.stat().st_size and not is_zipfile(file):
            raise CommandError(f"{file} exists and is not a backup, so it is left alone. Name another file.")
        manifest = back_up(file)
        self.stdout.write(
            f"{file} holds {sum(manifest['rows'].values())} rows and {len(manifest['files'])} files."
        )
        if missing := manifest["missing"]:
            raise CommandError(
                f"It lacks {len(missing)} stored files, such as {missing[0]}. "
                "Run it with the server's QUANDIAN_HOME and QUANDIAN_S3_BUCKET."
            )
