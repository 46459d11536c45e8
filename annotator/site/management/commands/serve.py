import os
import socket
from argparse import ArgumentParser
from typing import Any

from django.conf import settings
from django.core.management import CommandError

from annotator.accounts.services import setup_path
from annotator.site.processes import THREADS, web_command, worker_command
from annotator.site.tick import run_with_tick, run_without_tick
from annotator.web.commands import SiteCommand, site_url


def _check_free(host: str, port: int) -> None:
    try:
        socket.create_server((host, port), family=socket.AF_INET6 if ":" in host else socket.AF_INET).close()
    except (OSError, OverflowError) as error:
        raise CommandError(f"Cannot listen on {host}, port {port}: {error}. Try another --port.") from error


class Command(SiteCommand):
    help = "Migrate, then run the web server, the workers and the tick until stopped."

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("--host", default="127.0.0.1", help="0.0.0.0 lets other machines in")
        parser.add_argument("--port", type=int, default=8000)
        parser.add_argument("--web-processes", type=int, default=2)
        parser.add_argument("--no-workers", action="store_true", help="when `quandian worker` runs elsewhere")
        parser.add_argument("--no-tick", action="store_true", help="when `quandian tick` runs elsewhere")

    def run(
        self, *, host: str, port: int, web_processes: int, no_workers: bool, no_tick: bool, **options: Any
    ) -> None:
        if web_processes < 1:
            raise CommandError("Give --web-processes 1 or more.")
        _check_free(host, port)
        name = f"[{host}]" if ":" in host else host
        everywhere = host in ("0.0.0.0", "::")
        if not settings.SITE_URL:
            os.environ.setdefault("QUANDIAN_HOSTS", "*" if everywhere else name)
        url = settings.SITE_URL or f"http://{'localhost' if everywhere else name}:{port}"
        (settings.HOME / "address").write_text(url)
        self.stdout.write(f"Quandian is at {url}/ and keeps its data in {settings.HOME}")
        if path := setup_path():
            self.stdout.write(f"Open this one-time link to make the site admin:\n\n    {site_url()}{path}\n")
        self.stdout.flush()
        workers = [] if no_workers else [worker_command(queue) for queue in THREADS]
        run = run_without_tick if no_tick else run_with_tick
        run([web_command(f"{name}:{port}", web_processes), *workers])
