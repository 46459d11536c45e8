"""Pages that read all of a project's work. In a large project a worker draws them, while its reader sees the job."""

import re
from collections.abc import Callable
from contextlib import suppress
from datetime import timedelta
from typing import Any

from django.conf import settings
from django.core.exceptions import PermissionDenied
from django.http import Http404, HttpRequest, HttpResponse, QueryDict
from django.middleware.csrf import get_token
from django.shortcuts import render
from django.urls import resolve, set_script_prefix
from django.utils import timezone, translation
from django.utils.deprecation import MiddlewareMixin
from rest_framework.exceptions import ValidationError

from annotator.accounts.models import SignedIn
from annotator.corpus.models import Document
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects.access import member_for
from annotator.projects.models import Project
from extraction.errors import Refused

# By the route's name: the labelled documents from which it would take about a second.
LIMITS = {
    "people": 10_000,
    "agreement": 20_000,
    "agreement-documents": 20_000,
    "likely-errors": 20_000,
    "data-health": 30_000,
    "remove-label": 50_000,
    "concordance": 50_000,
    "asking": 50_000,
    "api:agreement-csv": 20_000,
    "api:ledger-csv": 10_000,
}
FRESH = timedelta(minutes=2)  # a hidden tab may ask only once a minute
_TOKEN = re.compile(r'(?<=<input type="hidden" name="csrfmiddlewaretoken" value=")\w+')


def draw_page(run: JobRun) -> None:
    """As its creator would get it. It is kept in `params`, since other leads can read a job's result."""
    asked, drawn = run.params["asked"], None
    request: Any = HttpRequest()
    request.method, request.user, request.GET = "GET", run.job.creator, QueryDict(asked["query"])
    request.path, request.path_info = asked["path"], asked["path_info"]
    request.META["QUERY_STRING"] = asked["query"]
    request.resolver_match = route = resolve(request.path_info)
    set_script_prefix(settings.FORCE_SCRIPT_NAME or "/")
    # With no page, the view runs again in the reader's own request, and refuses there as it always does.
    with (
        translation.override(asked["language"]),
        suppress(Refused, ValidationError, Http404, PermissionDenied),
    ):
        response = route.func(request, **route.kwargs)
        if response.status_code == 200:
            drawn = {"text": response.text, "headers": dict(response.headers)}
    with run.finish():
        Job.objects.filter(pk=run.job.pk).update(params={"asked": asked, "drawn": drawn})


def _has_labelled(project: Project, count: int) -> bool:
    labelled = project.documents.filter(status__in=[Document.Status.ACCEPTED, Document.Status.SUBMITTED])
    return labelled.order_by("status", "id").values("id")[:count].count() == count


class SlowPagesMiddleware(MiddlewareMixin):
    """A page is served once, so a reload is as current as it is in a small project."""

    def process_view(
        self, request: SignedIn, view: Callable[..., Any], args: Any, kwargs: dict[str, Any]
    ) -> HttpResponse | None:
        limit = LIMITS.get(request.resolver_match.view_name if request.resolver_match else "")
        # A program, which has a token and no session, expects the same answer at any size. It waits.
        if limit is None or request.method != "GET" or not request.user.is_authenticated:
            return None
        member = member_for(request.user, kwargs["project_id"], "lead")
        if not _has_labelled(member.project, limit):
            return None
        asked = {
            "path": request.path,
            "path_info": request.path_info,
            "query": request.GET.urlencode(),
            "language": translation.get_language(),
        }
        pages = member.project.jobs.filter(kind="page")
        pages.filter(finished__lt=timezone.now() - FRESH).delete()
        job = next(
            (each for each in pages.filter(creator=request.user) if each.params["asked"] == asked), None
        )
        if job is None:
            job = jobs.start(project=member.project, kind="page", creator=request.user, asked=asked)
        elif not job.is_open:
            pages.filter(pk=job.pk).delete()
            if job.state == Job.State.DONE:
                if not (drawn := job.params.get("drawn")):
                    return None
                return HttpResponse(_TOKEN.sub(get_token(request), drawn["text"]), headers=drawn["headers"])
        return render(request, "jobs/job.html", {"member": member, "job": job}, status=202)
