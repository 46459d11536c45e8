"""What starts by itself: suggestions as people work, and retrains and feedback when they are due."""

import logging
import time
from contextlib import suppress
from datetime import timedelta

from django.db.models import Max, OuterRef, Q, Subquery
from django.utils import timezone

from annotator.corpus.models import Annotation
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.registry import DEFAULT_QUEUE
from annotator.jobs.selectors import live_workers
from annotator.learning.active.feedback import start_feedback
from annotator.learning.active.quick_learner import AFTER_FAILURE
from annotator.learning.active.suggestions import suggestions_are_due
from annotator.learning.selectors import newly_accepted, serving_model
from annotator.learning.training.retrain import start_retrain
from annotator.projects.models import AuditEntry, Project
from annotator.web.errors import Conflict
from extraction.errors import Refused

EVERY_PROJECT_SECONDS = 300
# A worker runs one model at a time. More would only wait there, in threads that imports and exports need.
SUGGEST_JOBS_A_WORKER = 2

log = logging.getLogger(__name__)


def _started_since(project: Project, kind: str, age: timedelta) -> bool:
    return project.jobs.filter(kind=kind, created__gt=timezone.now() - age).exists()


def _retrain_is_due(project: Project) -> bool:
    days, documents = project.options.retrain_days, project.options.retrain_documents
    if not (days or documents):
        return False
    last = project.jobs.filter(kind="retrain").order_by("id").last()
    if last and last.state != Job.State.DONE and _started_since(project, "retrain", timedelta(days=1)):
        return False  # it is running, or would only fail or be cancelled again
    new = newly_accepted(project)
    return bool(
        (documents and new >= documents)
        or (days and new and not _started_since(project, "retrain", timedelta(days=days)))
    )


def _feedback_is_due(project: Project) -> bool:
    days = project.options.feedback_days
    return bool(
        days and serving_model(project) and not _started_since(project, "feedback", timedelta(days=days))
    )


def _workers_have_room() -> bool:
    room = SUGGEST_JOBS_A_WORKER * max(live_workers(DEFAULT_QUEUE).count(), 1)
    return Job.objects.filter(kind="suggest", state__in=Job.OPEN).count() < room


def start_what_is_due(project: Project) -> bool:
    """Start a project's due retrain, feedback and suggestions.

    False if it must be looked at again, because its suggestions are still being made, or must wait their turn.
    """
    if _retrain_is_due(project):
        try:
            start_retrain(project=project, creator=None)
        except Conflict:
            pass  # it may be possible at the next look
        except Refused as error:  # its recipe cannot be used, which its admins must hear of
            job = jobs.create(project=project, kind="retrain")
            jobs.fail(job, project.jobs.filter(pk=job.pk), error)
    with suppress(Conflict):
        if _feedback_is_due(project):
            start_feedback(project=project, creator=None)
    resting = Q(
        state__in=[Job.State.FAILED, Job.State.CANCELLED], finished__gt=timezone.now() - AFTER_FAILURE
    )
    if project.jobs.filter(Q(state__in=Job.OPEN) | resting, kind="suggest").exists():
        return False
    if suggestions_are_due(project):
        if not _workers_have_room():
            return False
        project.jobs.filter(kind="suggest").delete()  # they come every minute, and only the latest is news
        jobs.start(project=project, kind="suggest")
    return True


class Schedule:
    """Looks at the projects where something has happened, and now and then at all of them."""

    def __init__(self) -> None:
        self._stirred: set[int] = set()
        self._seen = (0, 0)
        self._everyone = 0.0

    def look(self) -> None:
        """Start what is due in the projects where something has happened; a step of the tick."""
        annotations, entries = (
            model.objects.aggregate(last=Max("id"))["last"] or 0 for model in (Annotation, AuditEntry)
        )
        if time.monotonic() >= self._everyone:
            self._everyone = time.monotonic() + EVERY_PROJECT_SECONDS
            self._stirred.update(Project.objects.values_list("pk", flat=True))
        elif (annotations, entries) != self._seen:
            self._stirred.update(
                Annotation.objects.filter(id__gt=self._seen[0])
                .values_list("document__project", flat=True)
                .distinct()
            )
            self._stirred.update(
                filter(
                    None, AuditEntry.objects.filter(id__gt=self._seen[1]).values_list("project", flat=True)
                )
            )
        self._seen = (annotations, entries)
        stirred, self._stirred = self._stirred, set()
        projects = Project.objects.filter(pk__in=stirred, archived=False)
        last_turn = (
            Job.objects.filter(project=OuterRef("pk"), kind="suggest").order_by("-id").values("id")[:1]
        )
        for project in projects.order_by(Subquery(last_turn).asc(nulls_first=True), "id"):
            try:
                if not start_what_is_due(project):
                    self._stirred.add(project.pk)
            except Exception:  # one project's trouble must not stop the others
                log.exception("Project %s could not be scheduled", project.pk)
