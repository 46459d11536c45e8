"""Deleting a model version, with its files."""

from functools import partial

from django.core.files.storage import default_storage
from django.db import transaction
from django.db.models import Max
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.learning.models import ModelVersion
from annotator.projects import audit
from annotator.projects.models import AuditEntry, Project
from annotator.web.errors import Conflict


def _delete_files(folder: str) -> None:
    for name in default_storage.listdir(folder)[1]:
        default_storage.delete(f"{folder}/{name}")
    default_storage.delete(folder)


@transaction.atomic
def delete_version(version: ModelVersion, actor: User) -> None:
    """Delete a version for good, unless it serves."""
    project = version.project
    project.lock()
    if project.model_versions.filter(pk=version.pk, serving=True).exists():
        message = _("Version %(number)s serves, so it cannot be deleted. Make another serve first.")
        raise Conflict("model_serves", message, number=version.number)
    if project.model_versions.filter(pk=version.pk).delete()[0]:
        audit.record(project, actor, "model.deleted", number=version.number)
        # If this fails, the files are pruned as strays.
        transaction.on_commit(partial(_delete_files, version.folder), robust=True)


def next_number(project: Project) -> int:
    """Give the next version's number. A deleted one's is never used again, as records and programs may name it."""
    deleted = AuditEntry.objects.filter(project=project, action="model.deleted").values_list(
        "details", flat=True
    )
    last = project.model_versions.aggregate(last=Max("number"))["last"] or 0
    return int(max([last, *(details["number"] for details in deleted)])) + 1
