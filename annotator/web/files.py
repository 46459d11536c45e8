"""Stored files, in a folder or in an S3 bucket. Each has a random name, and never changes."""

import os
import shutil
import tempfile
import uuid
from pathlib import Path
from typing import Any

from django.conf import settings
from django.core.files import File
from django.core.files.storage import FileSystemStorage, default_storage
from django.http import FileResponse


def _save(name: str, file: File[Any]) -> str:
    """Whole and on the disk, or not there: a row is about to name it."""
    if not isinstance(default_storage, FileSystemStorage):
        return default_storage.save(name, file)
    try:
        with Path(default_storage.path(default_storage.save(name, file))).open("rb") as written:
            os.fsync(written.fileno())
    except OSError:
        default_storage.delete(name)
        raise
    return name


def store(folder: str, file: File[Any]) -> str:
    """Store a file. Under a name of our own, so that a user's file name never reaches the file system."""
    return _save(f"{folder}/{uuid.uuid4().hex}", file)


def store_folder(folder: str, local: Path) -> str:
    """Store a folder's files, and give its new name."""
    name = f"{folder}/{uuid.uuid4().hex}"
    for path in local.iterdir():
        with path.open("rb") as file:
            _save(f"{name}/{path.name}", File(file))
    return name


def download(stored: str, name: str) -> FileResponse:
    """Answer with a stored file, under a name for its reader."""
    return FileResponse(
        default_storage.open(stored), as_attachment=True, filename=" ".join(name.replace("/", "-").split())
    )


def _fetch(name: str, target: Path) -> None:
    copies = {name: target}
    if members := default_storage.listdir(name)[1]:
        target.mkdir()
        copies = {f"{name}/{member}": target / member for member in members}
    for source, path in copies.items():
        with default_storage.open(source) as file, path.open("wb") as copy:
            shutil.copyfileobj(file, copy, 2**20)
            copy.flush()
            os.fsync(copy.fileno())


def local_path(name: str) -> Path:
    """Give the local path of a stored file or folder, which readers and the trainer need.

    A bucket's is copied to a cache.
    """
    if isinstance(default_storage, FileSystemStorage):
        return Path(default_storage.path(name))
    path = Path(settings.HOME, "cache", name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=settings.HOME / "cache", prefix=".part-") as scratch:
            _fetch(name, partial_path := Path(scratch, path.name))
            try:
                partial_path.rename(path)  # so that nobody sees half of it
            except OSError:
                if not path.exists():  # or else another process was quicker
                    raise
    os.utime(path)  # the cache is pruned by last use
    return path
