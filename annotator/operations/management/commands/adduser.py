from argparse import ArgumentParser
from typing import Any

from annotator.accounts.services import password_path
from annotator.operations.account_changes import invite
from annotator.web.commands import SiteCommand, site_url


class Command(SiteCommand):
    help = "Make an account and print a one-time link to set its password."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("name")
        parser.add_argument("--admin", action="store_true", help="a site admin")

    def run(self, *, name: str, admin: bool, **options: Any) -> None:
        self.stdout.write(site_url() + password_path(invite(username=name, admin=admin, actor=None)))
