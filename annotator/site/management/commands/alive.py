import socket
from argparse import ArgumentParser
from typing import Any

from django.core.management import CommandError

from annotator.jobs.registry import TICK
from annotator.jobs.selectors import live_workers
from annotator.site.processes import THREADS
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "For health checks: fail unless the tick, or this machine's worker for a queue, is alive."
    migrates = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("what", choices=[*THREADS, TICK])

    def run(self, *, what: str, **options: Any) -> None:
        name = TICK if what == TICK else f"{what}@{socket.gethostname()}:"
        if not live_workers(what).filter(name__startswith=name).exists():
            raise CommandError(f"No recent sign of life from {name.rstrip(':')}.")
