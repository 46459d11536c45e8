from typing import Any

from django import template

from annotator.jobs import selectors
from annotator.jobs.models import Job
from annotator.jobs.registry import KINDS
from annotator.projects.models import Member

register = template.Library()


@register.filter
def job_title(job: Job) -> str:
    """Name a job's kind."""
    return str(KINDS[job.kind].title)


@register.inclusion_tag("jobs/panel.html")
def job_panel(job: Job, member: Member) -> dict[str, Any]:
    """Show a job's progress and result. It refreshes itself until the job ends."""
    kind = KINDS[job.kind]
    context = {"job": job, "member": member, "kind": kind, "shown": selectors.show_job(job)}
    return context | {"stage": kind.stages.get(job.stage, ""), "may_cancel": member.may(kind.permission)}


@register.filter
def lacks_worker(job: Job) -> bool:
    """Say whether a job is waiting on a queue that nobody serves."""
    return selectors.lacks_worker(job)
