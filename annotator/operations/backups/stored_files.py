"""The stored files, and which of them the rows name."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from django.core.files.storage import default_storage

from annotator.operations.backups.tables import Model

PASSING = ("uploads/", "exports/")  # removed within days, so a row may outlive its file


def stored_files(folder: str = "") -> Iterator[str]:
    """List the files in the store."""
    with suppress(FileNotFoundError):
        folders, files = default_storage.listdir(folder)
        yield from (folder + name for name in files)
        for name in folders:
            yield from stored_files(f"{folder}{name}/")


def entry_of(name: str) -> str:
    """Give what a row would call it: a model's file goes by its folder."""
    return "/".join(name.split("/")[:2])


def named_entries(models: Iterable[Model], **only: Any) -> set[str]:
    """Find the stored files that rows name.

    A row names a stored file in a field called `file`, or a folder in one called `folder`.
    """
    return {
        name
        for model in models
        for field in model._meta.concrete_fields
        if field.name in ("file", "folder")
        for name in model._base_manager.filter(**only)
        .exclude(**{field.name: ""})
        .values_list(field.name, flat=True)
    }
