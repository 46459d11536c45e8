"""Removing what imports and exports leave behind."""

import time
from datetime import timedelta

from django.core.files.storage import default_storage
from django.db.models import F, Q
from django.utils import timezone

from annotator.corpus.models import Import
from annotator.exchange.imports.undo import clear
from annotator.exchange.models import Upload
from annotator.jobs.models import Job

KEPT = timedelta(days=1)  # uploads that wait, and exported files
_TICK_SECONDS = 2


def _forget_files() -> None:
    old = timezone.now() - KEPT
    needed = [job.params["upload"] for job in Job.objects.filter(kind="import", state__in=Job.OPEN)]
    for upload in Upload.objects.filter(Q(project=None) | Q(created__lt=old)).exclude(pk__in=needed):
        default_storage.delete(upload.file)
        # The names to mask are as private as the file.
        for job in Job.objects.filter(kind="import", params__upload=upload.pk):
            job.params.pop("options", None)
            job.save(update_fields=["params"])
        upload.delete()
    for job in Job.objects.filter(
        kind="export", finished__lt=old, finished__gt=old - 30 * KEPT, params__has_key="file"
    ):
        default_storage.delete(job.params.pop("file"))
        job.save(update_fields=["params"])


def clear_abandoned_imports() -> None:
    """Remove files that have served, and for a moment, the hidden rows of imports that failed or were undone."""
    _forget_files()
    deadline = time.monotonic() + _TICK_SECONDS
    dead = Import.objects.filter(published=False).exclude(
        job__state=Job.State.RUNNING, job__attempt=F("attempt")
    )
    for origin in dead:
        for _piece in clear(origin):
            if time.monotonic() > deadline:
                return
