"""The settings that need checking or making. A bad value ends the command with one line."""

import logging
import os
import secrets
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from zoneinfo import ZoneInfo

import dj_database_url
import platformdirs

DATABASE = "quandian.sqlite3"
FOLDERS = ("files", "cache", "training", "backups")


def _close_what_is_ours(home: Path) -> None:
    """In a folder that holds other things too, keep other users out of all that has texts or passwords."""
    for name in FOLDERS:
        (home / name).mkdir(mode=0o700, exist_ok=True)
    # SQLite gives its logs the database's mode. It is not opened if it exists: closing it would drop SQLite's locks.
    with suppress(FileExistsError):
        (home / DATABASE).touch(mode=0o600, exist_ok=False)
    for path in (*home.glob(f"{DATABASE}*"), *(home / name for name in FOLDERS)):
        with suppress(PermissionError, FileNotFoundError):
            path.chmod(path.stat().st_mode & 0o700)


def data_folder() -> Path:
    """Find or make the data folder."""
    named = os.environ.get("QUANDIAN_HOME") or platformdirs.user_data_dir("quandian")
    home = Path(named).expanduser().resolve()
    try:
        home.mkdir(mode=0o700, parents=True, exist_ok=True)
        if not any(home.iterdir()):  # someone made it for us, and others may be able to read it
            with suppress(PermissionError):
                home.chmod(0o700)
        if home.stat().st_mode & 0o077:
            _close_what_is_ours(home)
    except OSError as error:
        raise SystemExit(f"QUANDIAN_HOME must name a folder that you can write to: {error}") from None
    return home


def secret_key(home: Path) -> str:
    """Read the site's secret key, making it at the first start."""
    path = home / "secret-key"
    if not path.exists():
        # Linked into place, so that processes which start together all read the same whole key.
        with tempfile.NamedTemporaryFile("w", dir=home) as draft, suppress(FileExistsError):
            draft.write(secrets.token_urlsafe(50))
            draft.flush()
            os.link(draft.name, path)
    return path.read_text()


def database(home: Path) -> dict[str, Any]:
    """Read the database's settings from the environment."""
    if not os.environ.get("DATABASE_URL"):
        return {"ENGINE": "django.db.backends.sqlite3", "NAME": str(home / DATABASE)}
    try:
        return dict(dj_database_url.config())
    except ValueError:
        raise SystemExit(
            "DATABASE_URL must be an address such as postgresql://user:password@host/name"
        ) from None


def time_zone() -> str:
    """Read the site's time zone."""
    try:
        return ZoneInfo(os.environ.get("QUANDIAN_TIME_ZONE") or "UTC").key
    except LookupError, ValueError, OSError:
        raise SystemExit("QUANDIAN_TIME_ZONE must name a time zone, such as Asia/Shanghai") from None


def log_level() -> str:
    """Read the log level."""
    level = (os.environ.get("QUANDIAN_LOG_LEVEL") or "WARNING").upper()
    if level not in logging.getLevelNamesMapping():
        raise SystemExit("QUANDIAN_LOG_LEVEL must be debug, info, warning or error")
    return level


def stale_seconds() -> float:
    """Read how long a job may go without a heartbeat."""
    with suppress(ValueError):
        if (seconds := float(os.environ.get("QUANDIAN_STALE_SECONDS") or 60)) > 0:
            return seconds
    raise SystemExit("QUANDIAN_STALE_SECONDS must be a number above 0")
