"""The base of the commands that users type."""

from typing import Any

from django.conf import settings
from django.core.management import BaseCommand, CommandError, call_command
from django.db import OperationalError, connection
from django.db.migrations.executor import MigrationExecutor

from annotator.web.locks import only_one
from extraction.errors import Refused


def migrate_if_needed() -> None:
    """Bring the database up to date."""
    with only_one("migrate"):  # servers and workers may start together
        executor = MigrationExecutor(connection)
        if executor.migration_plan(executor.loader.graph.leaf_nodes()):
            call_command("migrate", verbosity=0, skip_checks=True)


def site_url() -> str:
    """Give the site's address. For links that a command prints: the configured origin, or where `serve` last ran."""
    last = settings.HOME / "address"
    return settings.SITE_ORIGIN or (last.read_text() if last.exists() else "http://127.0.0.1:8000")


class SiteCommand(BaseCommand):
    """Works on a fresh data folder, and fails with one clear message."""

    requires_system_checks: Any = ()
    migrates = True

    def run(self, *args: Any, **options: Any) -> None:
        """Do the command's work."""
        raise NotImplementedError

    def handle(self, *args: Any, **options: Any) -> None:
        """Migrate, run, and turn a refusal into one message."""
        try:
            if self.migrates:
                migrate_if_needed()
            self.run(**options)
        except Refused as error:
            raise CommandError(error.report()) from error
        except OperationalError as error:
            raise CommandError(f"The database cannot be used: {error}") from error
        except OSError as error:
            raise CommandError(str(error)) from error
