"""Deleting a project for good: its rows, its stored files, and the traces of both."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from django.conf import settings
from django.core.files.storage import default_storage
from django.db import connection, transaction
from django.utils import timezone
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import Token
from annotator.corpus.models import Document
from annotator.corpus.selectors import pages
from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.jobs.models import Job
from annotator.learning.training.retrain import clear_workrooms
from annotator.operations.backups.stored_files import named_entries, stored_files
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member, Project
from annotator.projects.services import set_archived
from extraction.errors import Refused


def _files_of(project: Project) -> set[str]:
    owned = [
        link.related_model for link in Project._meta.get_fields(include_hidden=True) if link.auto_created
    ]
    names = named_entries(filter(None, owned), project=project)
    return names | set(filter(None, project.jobs.values_list("params__file", flat=True)))


def _delete_stored(name: str) -> None:
    """Delete a stored file or folder, and this machine's copy of it."""
    members: list[str] = []
    with suppress(NotADirectoryError):
        members = list(stored_files(f"{name}/"))
    for each in [*members, name]:
        default_storage.delete(each)
    cached = Path(settings.HOME, "cache", name)
    shutil.rmtree(cached) if cached.is_dir() else cached.unlink(missing_ok=True)


@contextmanager
def _overwriting() -> Iterator[None]:
    """Have SQLite overwrite what is deleted, which it would otherwise leave readable in its file and its log."""
    if connection.vendor != "sqlite" or connection.in_atomic_block:
        yield
        return
    with connection.cursor() as cursor:
        cursor.execute("PRAGMA secure_delete = ON")
        yield
        cursor.execute("PRAGMA wal_checkpoint(TRUNCATE)")


def delete_project(admin: Member, *, confirm: str) -> None:
    """Delete a project whose name was typed. If this is cut short, the project stays archived, to be deleted again."""
    project = require(admin, "admin").project
    if confirm.strip() != project.name:
        message = _("Nothing was deleted. To delete this project for good, type its name: %(name)s")
        raise Refused("confirm_deletion", message, name=project.name).at(field="confirm")
    set_archived(admin, archived=True)
    project.jobs.filter(state__in=Job.OPEN).update(state=Job.State.CANCELLED, finished=timezone.now())
    with _overwriting():
        # A page at a time, so that other projects' submits do not wait for the write lock.
        for page in pages(project.documents.values_list("id"), 500):
            Document.objects.filter(pk__in=[pk for (pk,) in page]).only("pk").delete()
        with transaction.atomic():
            files = _files_of(project)
            project.uploads.all().delete()
            Token.objects.filter(project_id=project.pk).delete()
            audit.record(None, admin.user, "project.deleted", name=project.name)
            project.delete()
    for name in files:
        _delete_stored(name)
    clear_abandoned_imports()  # an upload that was just imported names no project any more
    clear_workrooms()
