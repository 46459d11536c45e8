from datetime import timedelta
from typing import Any

from django.conf import settings
from django.db.models import QuerySet
from django.shortcuts import get_object_or_404
from django.utils import timezone

from annotator.accounts.models import User
from annotator.jobs.models import Job, Worker
from annotator.jobs.registry import KINDS
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.web.errors import error_body
from extraction.errors import Refused

WORKER_SILENCE = timedelta(seconds=settings.STALE_SECONDS * 0.6)
WORKER_START = timedelta(seconds=5)  # a job this young may be ahead of a worker that is starting


def recent_jobs(member: Member) -> QuerySet[Job]:
    """Select the jobs that a member may see, latest first."""
    jobs = member.project.jobs.order_by("-id")
    return jobs if member.may("admin") else jobs.filter(admins_only=False)


def job_for(user: User, job_id: int) -> tuple[Member, Job]:
    """Find a job that a user may see, with their membership."""
    member = member_for(user, get_object_or_404(Job.objects.only("project"), pk=job_id).project_id, "lead")
    return member, get_object_or_404(recent_jobs(member), pk=job_id)


def live_workers(queue: str) -> QuerySet[Worker]:
    """Select a queue's workers that have given a recent sign of life."""
    return Worker.objects.filter(queue=queue, seen__gt=timezone.now() - WORKER_SILENCE)


def lacks_worker(job: Job) -> bool:
    """Say whether a job is waiting on a queue that nobody serves."""
    waited = job.state == Job.State.QUEUED and job.created < timezone.now() - WORKER_START
    return waited and not live_workers(KINDS[job.kind].queue).exists()


def show_job(job: Job) -> dict[str, Any]:
    """Write a job as the API gives it."""
    shown = {
        name: getattr(job, name) for name in ("id", "kind", "state", "stage", "progress", "curve", "result")
    }
    error = job.error and error_body(Refused.from_json(job.error))
    return shown | {"project": job.project_id, "error": error, "no_worker": lacks_worker(job)}
