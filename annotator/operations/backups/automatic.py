"""The backups that nobody has to ask for: one a day, and one before any migration, however that was started."""

import json
import sqlite3
import sys
from contextlib import closing, suppress
from datetime import datetime, timedelta
from pathlib import Path
from typing import Any
from zipfile import BadZipFile, ZipFile

from django.conf import settings
from django.db import connection
from django.utils import timezone

from annotator.operations.backups.create import BESIDE, MANIFEST, back_up
from annotator.operations.backups.tables import applied_migrations
from annotator.projects import audit
from annotator.projects.models import AuditEntry, Project
from annotator.web.locks import only_one

KEPT = 3  # of each kind
EVERY = timedelta(days=1)


def backup_path(kind: str, suffix: str) -> Path:
    """Name a new backup in the data folder."""
    folder = Path(settings.HOME, "backups")
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder / f"{kind}-{timezone.now():%Y%m%d-%H%M%S-%f}.{suffix}"


def _prune(folder: Path, kind: str) -> None:
    """Keep the latest few of a kind, and the stored files that any remaining backup names."""
    for old in [*sorted(folder.glob(f"{kind}-*"))[:-KEPT], *folder.glob(f".{kind}-*")]:
        old.unlink()
    named: set[str] = set()
    for path in folder.glob("*.zip"):
        with suppress(BadZipFile, KeyError), ZipFile(path) as archive:
            manifest = json.loads(archive.read(MANIFEST))
            named.update(manifest.get("files_beside", ()))
    for path in sorted((folder / BESIDE).rglob("*"), reverse=True):  # a folder comes after its files
        if path.is_dir():
            with suppress(OSError):  # it is not empty
                path.rmdir()
        elif path.relative_to(folder / BESIDE).as_posix() not in named:
            path.unlink()


def _copy_sqlite(path: Path) -> None:
    draft = path.with_name(f".{path.name}")
    try:
        with closing(sqlite3.connect(draft)) as copy, connection.wrap_database_errors:
            connection.connection.backup(copy)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def copy_before_migrating(*, plan: list[Any], **details: Any) -> None:
    """Back up a database that is about to be migrated. SQLite's file is simply copied."""
    if not plan or not connection.introspection.table_names() or not applied_migrations():
        return
    with only_one("backup"):
        if connection.vendor == "sqlite":
            _copy_sqlite(path := backup_path("before-migration", "sqlite3"))
        else:
            back_up(path := backup_path("before-migration", "zip"), files_beside=True)
        _prune(path.parent, "before-migration")
    print(f"The database was copied to {path} before its migration.", file=sys.stderr)


def last_daily_backup() -> datetime | None:
    """Say when the latest daily backup was made. It is in the audit log, so every server tells the same."""
    entries = AuditEntry.objects.filter(project=None, action="site.backed_up")
    return entries.order_by("id").values_list("created", flat=True).last()


def back_up_if_due() -> None:
    """Make the daily backup, if the latest is a day old and the site has a project."""
    with only_one("backup", wait=False) as ours:
        last = last_daily_backup()
        if not ours or (last > timezone.now() - EVERY if last else not Project.objects.exists()):
            return
        back_up(path := backup_path("daily", "zip"), files_beside=True)
        audit.record(None, None, "site.backed_up", name=path.name)
        _prune(path.parent, "daily")
