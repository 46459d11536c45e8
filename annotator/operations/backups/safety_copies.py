"""A copy of a SQLite database before any migration, however that was started."""

import sqlite3
import sys
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.db import connection
from django.utils import timezone

KEPT = 3


def safety_path(reason: str, suffix: str) -> Path:
    """Name a new safety copy."""
    folder = Path(settings.HOME, "backups")
    folder.mkdir(exist_ok=True)
    return folder / f"before-{reason}-{timezone.now():%Y%m%d-%H%M%S-%f}.{suffix}"


def copy_before_migrating(*, plan: list[Any], **details: Any) -> None:
    """Copy the database before it is migrated. Stored files are not copied: no migration changes them."""
    if connection.vendor != "sqlite" or not plan or not connection.introspection.table_names():
        return
    path = safety_path("migration", "sqlite3")
    draft = path.with_suffix(".part")
    try:
        with closing(sqlite3.connect(draft)) as copy, connection.wrap_database_errors:
            connection.connection.backup(copy)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)
    for old in sorted(path.parent.glob("before-migration-*.sqlite3"))[:-KEPT]:
        old.unlink()
    print(f"The database was copied to {path} before its migration.", file=sys.stderr)
