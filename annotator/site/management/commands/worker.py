from argparse import ArgumentParser
from typing import Any

from annotator.site.processes import THREADS, worker_command
from annotator.site.tick import run_without_tick
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Run workers alone. They need the site's DATABASE_URL, BROKER_URL and files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", action="append", choices=THREADS, help="all of them by default")

    def run(self, *, queue: list[str] | None, **options: Any) -> None:
        run_without_tick([worker_command(name) for name in queue or THREADS])
