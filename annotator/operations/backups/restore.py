"""Restoring a backup: its rows go in under the models that wrote them, and the migrations do the rest."""

import json
import re
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import IO, Any
from zipfile import BadZipFile, ZipFile

from django.core.files import File
from django.core.files.storage import default_storage
from django.core.management.color import no_style
from django.db import DataError, IntegrityError, connection, transaction
from django.db.migrations.executor import MigrationExecutor
from django.db.migrations.loader import MigrationLoader
from django.utils import timezone
from tqdm import tqdm

from annotator.jobs.models import Worker
from annotator.jobs.selectors import WORKER_SILENCE
from annotator.operations.backups import tables
from annotator.operations.backups.automatic import backup_path
from annotator.operations.backups.create import BESIDE, FORMAT, MANIFEST, back_up
from annotator.web.commands import migrate_if_needed
from annotator.web.rows import refresh_statistics
from extraction.errors import Refused

_PLAIN_NAME = re.compile(r"[^/\\:\0]+(/[^/\\:\0]+)*")
_DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, TypeError, ValueError, RuntimeError, StopIteration)


def _stored_file(
    archive: ZipFile, manifest: dict[str, Any], name: str
) -> tuple[Callable[[], IO[bytes]], int]:
    """Find one of a backup's stored files: how to open it, and its size."""
    if not manifest.get("files_beside"):
        return partial(archive.open, f"files/{name}"), archive.getinfo(f"files/{name}").file_size
    path = Path(archive.filename or "").with_name(BESIDE) / name
    if not path.is_file():
        message = "An automatic backup needs the folder %(folder)s beside it, and that lacks %(name)s."
        raise Refused("files_missing", message, folder=BESIDE, name=name)
    return lambda: path.open("rb"), path.stat().st_size


def _checked_manifest(archive: ZipFile) -> dict[str, Any]:
    """Reads the whole archive, so that damage shows before anything is changed."""
    manifest: dict[str, Any] = json.loads(archive.read(MANIFEST))
    manifest["migrations"] = sorted(map(tuple, manifest["migrations"]))
    if manifest["format"] > FORMAT or set(manifest["migrations"]) - MigrationLoader(None).graph.nodes.keys():
        raise Refused("newer_backup", "This backup is from a later release. Upgrade Quandian first.")
    manifest["files"] = manifest.get("files_beside") or manifest["files"]
    for name in manifest["files"]:
        if not _PLAIN_NAME.fullmatch(name) or ".." in name.split("/"):
            raise ValueError("a file would leave its folder")
        _stored_file(archive, manifest, name)
    for model in tables.models_after(manifest["migrations"]):
        archive.getinfo(f"tables/{model._meta.label}.jsonl")
    if archive.testzip():
        raise BadZipFile
    return manifest


def _in_use() -> bool:
    models = tables.models_after(tables.applied_migrations())
    return any(model._base_manager.exists() for model in models)


def _refuse_while_running() -> None:
    """What was submitted meanwhile would be in neither copy, and a running job would write into restored rows."""
    if Worker.objects.filter(seen__gt=timezone.now() - WORKER_SILENCE).exists():
        message = "The site is running. Stop its server and its workers first; after a crash, wait a minute."
        raise Refused("site_running", message)


def _build_schema(migrations: list[tables.Migration]) -> None:
    if tables.applied_migrations() == migrations:
        return
    ours = [*connection.introspection.django_table_names(only_existing=True), "django_migrations"]
    with connection.schema_editor() as editor:
        for table in set(ours) & set(connection.introspection.table_names()):
            editor.execute(editor.sql_delete_table % {"table": editor.quote_name(table)})
    executor = MigrationExecutor(connection)
    graph = executor.loader.graph
    order = dict.fromkeys(key for target in migrations for key in graph.forwards_plan(target))
    executor.migrate(migrations, [(graph.nodes[key], False) for key in order])


def _restore_files(archive: ZipFile, manifest: dict[str, Any]) -> None:
    for name in tqdm(manifest["files"], "Files", disable=None, leave=False):
        opened, size = _stored_file(archive, manifest, name)
        with opened() as packed:
            if default_storage.exists(name):
                if default_storage.size(name) == size:
                    continue  # a name is never given to two files
                default_storage.delete(name)  # cut short by an earlier try
            default_storage.save(name, File(packed))


def _restore_rows(archive: ZipFile, manifest: dict[str, Any]) -> None:
    models = tables.models_after(manifest["migrations"])
    # Sessions go too: the same user id may now be another person.
    emptied = [*(model._meta.db_table for model in models), "django_session"]
    cascade = connection.vendor == "postgresql"  # it insists, for Django's unused tables of users' groups
    with transaction.atomic():
        connection.ops.execute_sql_flush(connection.ops.sql_flush(no_style(), emptied, allow_cascade=cascade))
        for model in tqdm(models, "Tables", disable=None, leave=False):
            with archive.open(f"tables/{model._meta.label}.jsonl") as lines:
                if tables.load(model, lines) != manifest["rows"][model._meta.label]:
                    raise ValueError("rows are missing")
        tables.advance_ids(models)
    refresh_statistics(*models)


def restore(path: Path, *, replace: bool = False) -> tuple[dict[str, Any], Path | None]:
    """Read a backup into this site. Returns the manifest, and where the site that it replaced was saved."""
    saved = None
    try:
        with ZipFile(path) as archive:
            manifest = _checked_manifest(archive)
            if _in_use():
                if not replace:
                    message = "This site already has data. Restore into a new data folder or database, or add --replace."
                    raise Refused("site_in_use", message)
                _refuse_while_running()
                back_up(saved := backup_path("before-restore", "zip"))
            _restore_files(archive, manifest)
            _build_schema(manifest["migrations"])
            _restore_rows(archive, manifest)
    except (*_DAMAGE, DataError, IntegrityError) as error:
        message = "%(name)s is damaged, or is not a backup of Quandian (%(cause)s). Use another copy."
        raise Refused("bad_backup", message, name=path.name, cause=type(error).__name__) from error
    migrate_if_needed()
    return manifest, saved
