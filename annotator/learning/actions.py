"""Starting the jobs that a lead asks for."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.learning.llm import require_endpoint
from annotator.projects.models import Member
from annotator.web.errors import Conflict


@transaction.atomic
def start(member: Member, kind: str, **params: Any) -> Job:
    """One of a kind at a time, so that a double click does not ask everything twice."""
    if kind == "llm" or params.get("llm"):
        require_endpoint()
    member.project.lock()
    if member.project.jobs.filter(kind=kind, state__in=Job.OPEN).exists():
        raise Conflict("already_running", _("This is already under way. Wait for it, or cancel it."))
    return jobs.enqueue(jobs.create(project=member.project, kind=kind, creator=member.user, **params))
