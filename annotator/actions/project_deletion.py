"""Deleting a project for good: its rows, its stored files, and the traces of both."""

import shutil
import time
import uuid
from collections.abc import Iterator
from contextlib import suppress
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
from annotator.web.locks import only_one
from extraction.errors import Refused

SECONDS_AT_ONCE = 2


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


def _on_sqlite(pragma: str) -> None:
    if connection.vendor == "sqlite" and not connection.in_atomic_block:
        with connection.cursor() as cursor:
            cursor.execute(f"PRAGMA {pragma}")


def _erase(project: Project) -> Iterator[None]:
    """Remove a deleted project's rows and files, a piece at each step."""
    # SQLite would otherwise leave what is deleted readable in its file, and until the checkpoint in its log.
    _on_sqlite("secure_delete = ON")
    # A page at a time, so that other projects' submits do not wait for the write lock.
    for page in pages(project.documents.values_list("id"), 500):
        Document.objects.filter(pk__in=[pk for (pk,) in page]).only("pk").delete()
        yield
    for name in _files_of(project):  # before the rows that name them, so that a crash forgets none
        _delete_stored(name)
    with transaction.atomic():
        project.uploads.all().delete()
        project.delete()
    _on_sqlite("wal_checkpoint(TRUNCATE)")
    clear_abandoned_imports()  # an upload that was just imported names no project any more
    clear_workrooms()


def erase_deleted_projects() -> None:
    """Go on erasing deleted projects, for a moment; a step of the tick."""
    deleted = Project.objects.filter(deleted=True).order_by("-id")
    if not deleted.exists():
        return
    deadline = time.monotonic() + SECONDS_AT_ONCE
    with only_one("erasing", wait=False) as ours:
        for project in deleted if ours else ():
            for _piece in _erase(project):
                if time.monotonic() > deadline:
                    return


def delete_project(admin: Member, *, confirm: str) -> None:
    """Delete a project whose name was typed. Nobody can reach it from now on, and the tick erases what is left."""
    project = require(admin, "admin").project
    if confirm.strip() != project.name:
        message = _("Nothing was deleted. To delete this project for good, type its name: %(name)s")
        raise Refused("confirm_deletion", message, name=project.name).at(field="confirm")
    with transaction.atomic():
        # Archived, so that nothing starts by itself; renamed, so that its name is free.
        changes = {"deleted": True, "archived": True, "name": uuid.uuid4().hex}
        if Project.objects.filter(pk=project.pk, deleted=False).update(**changes):
            audit.record(None, admin.user, "project.deleted", name=project.name)
        project.members.all().delete()
        Token.objects.filter(project_id=project.pk).delete()
        project.jobs.filter(state__in=Job.OPEN).update(state=Job.State.CANCELLED, finished=timezone.now())
    erase_deleted_projects()
