"""Live traffic enters the pool as an import, so it passes the same checks and the same gold door."""

from collections import Counter
from importlib import import_module
from typing import Any

from django.core.files.base import ContentFile
from django.db import transaction
from django.utils.translation import gettext_lazy as _

from annotator.actions.project_deletion import erase_deleted_projects
from annotator.exchange.imports.pipeline import create_import
from annotator.jobs.models import Job
from annotator.jobs.outputs import NoResult
from annotator.jobs.registry import KINDS, PERIODIC, JobKind
from annotator.jobs.reports import compute_report
from annotator.jobs.services import enqueue
from annotator.learning.models import LiveText
from annotator.projects.models import Project
from extraction.formats import jsonl
from extraction.spans import Example

AT_ONCE = 2000


def import_live_texts() -> None:
    """Import the texts that `predict` has kept; a step of the tick."""
    waiting = LiveText.objects.filter(waiting=True)
    for project in Project.objects.filter(pk__in=waiting.values("project"), archived=False):
        if project.jobs.filter(kind="import", state__in=Job.OPEN).exists():
            continue
        with transaction.atomic():
            project.lock()
            rows = list(waiting.filter(project=project).order_by("id")[:AT_ONCE])
            known = set(
                project.documents.filter(fingerprint__in=[row.fingerprint for row in rows]).values_list(
                    "fingerprint", flat=True
                )
            )
            LiveText.objects.filter(pk__in=[row.pk for row in rows]).update(waiting=False, text="")
            for reason in sorted({row.picked for row in rows if row.fingerprint not in known}):
                texts = [row.text for row in rows if row.picked == reason and row.fingerprint not in known]
                new = (Example(text, meta={"source": "predict"}, labelled=False) for text in texts)
                file = ContentFile(b"".join(jsonl.write(new, Counter())), f"predict-{reason}.jsonl")
                options: dict[str, Any] = {"use": "text", "encoding": "utf-8", "read_by_a_model": True}
                enqueue(create_import(project=project, creator=None, file=file, **options))


PERIODIC.extend([import_live_texts, erase_deleted_projects])
KINDS["page"] = JobKind(_("Working out this page"), compute_report, NoResult, {}, "", announced=False)


import_module("annotator.actions.reports")  # so that workers know them
