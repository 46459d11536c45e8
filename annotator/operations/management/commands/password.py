from argparse import ArgumentParser
from typing import Any

from annotator.accounts.services import user_named
from annotator.operations.account_changes import reset_path
from annotator.web.commands import SiteCommand, site_url


class Command(SiteCommand):
    help = "Print a one-time link that sets a user's password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")

    def run(self, *, name: str, **options: Any) -> None:
        self.stdout.write(site_url() + reset_path(user_named(name), None))
