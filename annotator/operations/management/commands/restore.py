from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from annotator.operations.backups.restore import restore
from annotator.projects import audit
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Restore a backup, into SQLite or PostgreSQL."
    migrates = False  # the backup says how far

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path)
        parser.add_argument(
            "--replace", action="store_true", help="a site that has data; it is backed up first"
        )

    def run(self, *, file: Path, replace: bool, **options: Any) -> None:
        manifest, saved = restore(file, replace=replace)
        audit.record(None, None, "site.restored", backup=manifest["created"])
        self.stdout.write(
            f"Restored {sum(manifest['rows'].values())} rows and {len(manifest['files'])} files."
        )
        if saved:
            self.stdout.write(f"What was here before is in {saved}")
