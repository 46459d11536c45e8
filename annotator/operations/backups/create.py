"""A backup is a ZIP: `backup.json`, a file of rows for each table, and every stored file."""

import json
import os
import shutil
import tempfile
from contextlib import suppress
from pathlib import Path
from typing import Any
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from django.core.files.storage import default_storage
from django.utils import timezone

from annotator.operations.backups import tables
from annotator.operations.backups.stored_files import PASSING, entry_of, named_entries, stored_files
from annotator.web.transactions import one_moment
from extraction.chunks import chunks

FORMAT = 1
MANIFEST = "backup.json"
BESIDE = "files"  # the folder in which automatic backups share their stored files


def _write_tables(archive: ZipFile) -> tuple[dict[str, Any], set[str]]:
    from tqdm import tqdm

    with one_moment():
        migrations, rows = tables.applied_migrations(), {}
        models = tables.models_after(migrations)
        for model in tqdm(models, "Tables", disable=None, leave=False):
            label = model._meta.label
            rows[label] = -1  # the first line is no row
            with archive.open(f"tables/{label}.jsonl", "w", force_zip64=True) as member:
                for lines in chunks(tables.dump(model), 2**20, len):
                    member.write(b"".join(lines))
                    rows[label] += len(lines)
        return {"migrations": migrations, "rows": rows}, named_entries(models)


def _write_files(archive: ZipFile) -> list[str]:
    from tqdm import tqdm

    written = []
    for name in tqdm(list(stored_files()), "Files", disable=None, leave=False):
        with (
            suppress(FileNotFoundError),  # it has been pruned since the listing
            default_storage.open(name) as file,
            # A bare ZipInfo is not compressed: weights and archives would not shrink.
            archive.open(ZipInfo(f"files/{name}"), "w", force_zip64=True) as member,
        ):
            shutil.copyfileobj(file, member, 2**20)
            written.append(name)
    return written


def _keep_files_beside(folder: Path) -> list[str]:
    """Put the stored files that it lacks in a folder. They never change, so a hard link is as good as a copy."""
    kept = []
    for name in stored_files():
        if name.startswith(PASSING):
            continue
        with suppress(FileNotFoundError):  # it has been pruned since the listing
            if not (target := folder / name).exists():
                _link_or_copy(name, target)
            kept.append(name)
    return kept


def _link_or_copy(name: str, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(default_storage.path(name))
    except NotImplementedError, OSError:  # a bucket, or another disk
        draft = target.with_name(f".{target.name}.part")
        with default_storage.open(name) as file, draft.open("wb") as copy:
            shutil.copyfileobj(file, copy, 2**20)
        draft.replace(target)


def back_up(path: Path, *, files_beside: bool = False) -> dict[str, Any]:
    """Write the database and the stored files to one ZIP.

    Returns the manifest. Files come after rows: each was stored before its row, and never changes.
    With `files_beside` they go to a folder beside the ZIP instead, where each is kept only once.
    """
    handle, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}-")  # only its owner may read it
    try:
        with os.fdopen(handle, "wb") as file:
            with ZipFile(file, "w", ZIP_DEFLATED, compresslevel=1) as archive:
                manifest, named = _write_tables(archive)
                files = _keep_files_beside(path.with_name(BESIDE)) if files_beside else _write_files(archive)
                missing = sorted(n for n in named - set(map(entry_of, files)) if not n.startswith(PASSING))
                manifest |= {"format": FORMAT, "created": timezone.now().isoformat()}
                # Under a name of their own, so that 0.1.0 restores the tables of such a backup.
                manifest |= {
                    "files": [],
                    "files_beside" if files_beside else "files": files,
                    "missing": missing,
                }
                archive.writestr(MANIFEST, json.dumps(manifest, indent=1))
            file.flush()
            os.fsync(handle)
        Path(draft).replace(path)
    finally:
        Path(draft).unlink(missing_ok=True)
    return manifest
