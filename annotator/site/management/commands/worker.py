from argparse import ArgumentParser
from functools import partial
from typing import Any

from annotator.operations.pruning import hourly, prune_here
from annotator.site import tick
from annotator.site.processes import THREADS, supervise, worker_command
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Run workers alone. They need the site's DATABASE_URL, BROKER_URL and files."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--queue", action="append", choices=THREADS, help="all of them by default")

    def run(self, *, queue: list[str] | None, **options: Any) -> None:
        commands = [worker_command(name) for name in queue or THREADS]
        supervise(commands, every=tick.SECONDS, meanwhile=partial(tick.safely, hourly(prune_here)))
