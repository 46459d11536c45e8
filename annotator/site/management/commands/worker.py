from argparse import ArgumentParser
from typing import Any

from django.core.management import BaseCommand

from annotator.site.processes import THREADS, supervise, worker_command


class Command(BaseCommand):
    help = "Run workers alone. They need the site's DATABASE_URL, BROKER_URL and files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", action="append", choices=THREADS, help="all of them by default")

    def handle(self, *, queue: list[str] | None, **options: Any) -> None:
        supervise([worker_command(name) for name in queue or THREADS])
