from argparse import ArgumentParser
from typing import Any

from annotator.accounts.services import new_token, user_named
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Print a new API token for a user."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def run(self, *, name: str, **options: Any) -> None:
        self.stdout.write(new_token(user=user_named(name)))
