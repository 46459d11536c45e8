"""Stored files as local paths, which readers and the trainer need."""

import uuid
from pathlib import Path
from typing import Any

from django.core.files import File
from django.core.files.storage import default_storage
from django.http import FileResponse


def store(folder: str, file: "File[Any]") -> str:
    """Under a name of our own, so that a user's file name never reaches the file system."""
    return default_storage.save(f"{folder}/{uuid.uuid4().hex}", file)


def store_folder(folder: str, local: Path) -> str:
    name = f"{folder}/{uuid.uuid4().hex}"
    for path in local.iterdir():
        with path.open("rb") as file:
            default_storage.save(f"{name}/{path.name}", File(file))
    return name


def download(stored: str, name: str) -> FileResponse:
    return FileResponse(
        default_storage.open(stored), as_attachment=True, filename=" ".join(name.replace("/", "-").split())
    )


def local_path(name: str) -> Path:
    """Of a stored file or folder."""
    return Path(default_storage.path(name))
