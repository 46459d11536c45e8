"""The pages that draw on every app."""

from django.contrib.auth.decorators import login_not_required
from django.db import DatabaseError
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render

from annotator.accounts.models import SignedIn
from annotator.corpus.models import Annotation
from annotator.corpus.selectors import count_by_status
from annotator.jobs.models import Job
from annotator.jobs.selectors import recent_jobs
from annotator.learning.selectors import serving_model
from annotator.learning.serving.monitors import alerts
from annotator.projects.access import member_for, memberships
from annotator.projects.models import Project
from annotator.site.next_steps import next_steps


@login_not_required
def health(request: HttpRequest) -> HttpResponse:
    """Say whether the site is ready."""
    try:
        Project.objects.exists()
    except DatabaseError:
        return JsonResponse({"status": "database unavailable"}, status=503)
    return JsonResponse({"status": "ok"})


@login_not_required
def api_schema(request: HttpRequest) -> HttpResponse:
    """Give the OpenAPI schema."""
    from drf_spectacular.views import SpectacularJSONAPIView

    return SpectacularJSONAPIView.as_view()(request)


@login_not_required
def api_reference(request: HttpRequest) -> HttpResponse:
    """Show the API's reference."""
    from drf_spectacular.views import SpectacularSwaggerSplitView

    return SpectacularSwaggerSplitView.as_view(template_name="site/api_docs.html")(request)


def home(request: SignedIn) -> HttpResponse:
    """List a person's projects, each with its next step."""
    rows = [(member, next(next_steps(member))) for member in memberships(request.user)]
    return render(request, "site/home.html", {"rows": rows})


def overview(request: SignedIn, project_id: int) -> HttpResponse:
    """Show where a project stands, and what to do next."""
    member = member_for(request.user, project_id, "label")
    context = {"member": member, "steps": list(next_steps(member))}
    if member.may("lead"):
        context |= {
            "counts": count_by_status(member.project),
            "alerts": alerts(member.project),
            "model": serving_model(member.project),
            "jobs": recent_jobs(member).exclude(creator=None, state=Job.State.DONE)[:5],
        }
    else:
        own = Annotation.objects.filter(author=member.user, document__project=member.project)
        context["own"] = own.values("document").distinct().count()
    return render(request, "site/overview.html", context)
