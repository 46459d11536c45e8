from argparse import ArgumentParser
from typing import Any

from annotator.accounts.services import new_token, user_named
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--project", type=int, help="the id of the only project that it may reach")
        parser.add_argument("--read-only", action="store_true")

    def run(self, *, name: str, **options: Any) -> None:
        self.stdout.write(
            new_token(user=user_named(name), project_id=options["project"], read_only=options["read_only"])
        )
