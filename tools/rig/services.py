"""Processes that can be killed and started again, and the servers that a site shares."""

import os
import shutil
import signal
import socket
import subprocess
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import psycopg

from tools.live import wait_for


def free_port() -> int:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return int(probe.getsockname()[1])


def listens(port: int) -> bool:
    with suppress(OSError), socket.create_connection(("127.0.0.1", port), 1):
        return True
    return False


class Process:
    """In a process group of its own, so that a signal reaches what it started and nothing else."""

    def __init__(self, command: Sequence[str], log: Path, port: int = 0, **options: Any) -> None:
        self.command, self.log, self.port, self.options = command, log, port, options
        self.start()

    def start(self) -> None:
        with self.log.open("ab") as log:
            self.running = subprocess.Popen(
                self.command, stdout=log, stderr=log, start_new_session=True, **self.options
            )

    def ready(self) -> None:
        wait_for(lambda: self.running.poll() is not None or listens(self.port))
        if self.running.poll() is not None:
            raise RuntimeError(self.log.read_text()[-2000:])

    def holds(self, pid: int) -> bool:
        with suppress(ProcessLookupError):
            return os.getpgid(pid) == self.running.pid
        return False

    def kill(self, number: int = signal.SIGKILL) -> None:
        if self.running.poll() is None:
            os.killpg(self.running.pid, number)
        self.running.wait(60)
        wait_for(lambda: not (self.port and listens(self.port)))


@contextmanager
def running(process: Process, stop: int = signal.SIGKILL) -> Iterator[Process]:
    try:
        yield process
    finally:
        process.kill(stop)


def answers(url: str) -> bool:
    with suppress(psycopg.OperationalError), psycopg.connect(url):
        return True
    return False


@contextmanager
def postgresql(logs: Path) -> Iterator[tuple[Process, str]]:
    programs = Path(shutil.which("initdb") or max(Path("/usr/lib/postgresql").glob("*/bin/initdb"))).parent
    with tempfile.TemporaryDirectory(prefix="quandian-pg-") as data:
        options: dict[str, Any] = {"cwd": data}
        if os.getuid() == 0:  # PostgreSQL refuses to run as root
            shutil.chown(data, "postgres")
            options["user"] = "postgres"
        settings = ["-U", "quandian", "-A", "trust", "-E", "UTF8", "--locale=C.UTF-8", "--no-sync"]
        subprocess.run(
            [programs / "initdb", "-D", data, *settings], check=True, capture_output=True, **options
        )
        port = free_port()
        command = [str(programs / "postgres"), "-D", data, "-p", str(port), "-h", "127.0.0.1", "-k", data]
        url = f"postgresql://quandian@127.0.0.1:{port}/postgres"
        with running(Process(command, logs / "postgresql.log", port, **options), signal.SIGQUIT) as server:
            wait_for(lambda: answers(url))
            yield server, url


@contextmanager
def redis(logs: Path) -> Iterator[Process]:
    """It saves nothing, so a kill loses every message."""
    port = free_port()
    command = ["redis-server", "--bind", "127.0.0.1", "--port", str(port), "--save", ""]
    with running(Process(command, logs / "redis.log", port, cwd=logs)) as server:
        server.ready()
        yield server


@contextmanager
def seaweed(folder: Path) -> Iterator[dict[str, str]]:
    """An S3-compatible store. Gives the environment that leads to its bucket."""
    import boto3
    from botocore.exceptions import BotoCoreError, ClientError

    (data := folder / "s3").mkdir()
    port, keys = free_port(), {"AWS_ACCESS_KEY_ID": "quandian", "AWS_SECRET_ACCESS_KEY": "throw-away"}
    ports = [
        f"-{part}.port{kind}={free_port()}"
        for part in ("master", "volume", "filer")
        for kind in ("", ".grpc")
    ]
    command = [
        "weed",
        "server",
        f"-dir={data}",
        "-ip=127.0.0.1",
        "-ip.bind=127.0.0.1",
        "-s3",
        f"-s3.port={port}",
    ]
    command += [f"-s3.port.grpc={free_port()}", "-master.volumeSizeLimitMB=64", "-volume.max=100", *ports]
    command += ["-master.telemetry=false", "-s3.port.iceberg=0"]
    with running(Process(command, folder / "s3.log", port, cwd=data, env=os.environ | keys)) as server:
        server.ready()
        url = f"http://127.0.0.1:{port}"
        client = boto3.Session(*keys.values(), region_name="us-east-1").client("s3", endpoint_url=url)

        def made() -> bool:
            with suppress(BotoCoreError, ClientError):
                client.create_bucket(Bucket="quandian")
            with suppress(BotoCoreError, ClientError):
                return bool(client.put_object(Bucket="quandian", Key="ready", Body=b"1"))
            return False

        wait_for(made)
        yield keys | {"AWS_ENDPOINT_URL": url, "QUANDIAN_S3_BUCKET": "quandian/site", "no_proxy": "127.0.0.1"}


@contextmanager
def small_disk(folder: Path) -> Iterator[Path]:
    """A file system that is safe to fill. Where none may be mounted, it is a plain folder, and no mount."""
    folder.mkdir()
    subprocess.run(["mount", "-t", "tmpfs", "-o", "size=384m", "tmpfs", folder], capture_output=True)
    try:
        yield folder
    finally:
        if folder.is_mount():
            subprocess.run(["umount", "--lazy", folder], check=True)
