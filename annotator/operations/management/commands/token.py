from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError
from django.http import Http404

from annotator.accounts.services import user_named
from annotator.operations.account_changes import issue_token
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--project", type=int, help="the id of the only project that it may reach")
        parser.add_argument("--read-only", action="store_true")

    def run(self, *, name: str, project: int | None, read_only: bool, **options: Any) -> None:
        try:
            self.stdout.write(
                issue_token(user_named(name), actor=None, project_id=project, read_only=read_only)
            )
        except Http404:
            raise CommandError(f"{name} is in no project with the id {project}.") from None
