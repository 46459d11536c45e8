"""The pages that draw on every app."""

from django.contrib.auth.decorators import login_not_required
from django.core.paginator import Paginator
from django.db import DatabaseError
from django.http import Http404, HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import render
from django.utils.translation import get_language
from django.views.decorators.cache import cache_control
from django.views.decorators.http import require_safe

from annotator.accounts.models import SignedIn
from annotator.jobs.models import Job
from annotator.jobs.selectors import recent_jobs
from annotator.learning.selectors import serving_model
from annotator.learning.serving.monitors import alerts
from annotator.projects.access import member_for, memberships
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.quality.reports.progress import flows, own_progress, project_progress
from annotator.site import dashboard, manual
from annotator.site.next_steps import next_steps
from annotator.web.marks import css_class
from annotator.workflow.batches.reports import open_batches

PROJECTS_A_PAGE, BATCHES_SHOWN = 20, 8
STEPS_AT_ONCE = 3  # a project's next step takes many queries, so those further down are fetched as they show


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


@login_not_required
@require_safe
def manual_page(request: HttpRequest, name: str = "") -> HttpResponse:
    """Show a page of the manual in the reader's language, or else its contents."""
    language = get_language() or "en"
    page = manual.find_page(name, language)
    if name and not page:
        raise Http404
    context = {
        "page": page,
        "html": page and manual.as_html(page),
        "contents": manual.contents(language),
    }
    return render(request, "site/manual.html", context)


@login_not_required
@require_safe
def manual_image(request: HttpRequest, name: str) -> HttpResponse:
    """Give one of the manual's pictures."""
    for path in (manual.FOLDER / "images").glob("*.png"):
        if path.stem == name:
            return HttpResponse(path.read_bytes(), "image/png", headers={"Cache-Control": "max-age=3600"})
    raise Http404


def home(request: SignedIn) -> HttpResponse:
    """List a person's projects, each with its progress and its next step."""
    everything, archive = memberships(request.user), "archived" in request.GET
    name = request.GET.get("q", "").strip().casefold()
    found = [
        each
        for each in everything
        if each.project.archived == archive and name in each.project.name.casefold()
    ]
    page = Paginator(found, PROJECTS_A_PAGE).get_page(request.GET.get("page"))
    flow = flows([member.project_id for member in page])
    context = {
        "page": page,
        "rows": [
            (member, flow[member.project_id], next(next_steps(member)) if at < STEPS_AT_ONCE else None)
            for at, member in enumerate(page)
        ],
        "any_project": bool(everything),
        "archive": archive,
        "archived": sum(member.project.archived for member in everything),
    }
    return render(request, "site/home.html", context)


def next_step(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the part of the list of projects that holds one project's next step."""
    member = member_for(request.user, project_id, "label")
    return render(request, "site/next_step.html", {"step": next(next_steps(member))})


def overview(request: SignedIn, project_id: int) -> HttpResponse:
    """Show where a project stands, and what to do next."""
    member = member_for(request.user, project_id, "label")
    project = member.project
    if not member.may("lead"):
        own = {"member": member, "steps": list(next_steps(member)), "own": own_progress(member)}
        return render(request, "site/overview.html", own | {"pass_bar": 1 - project.options.max_error_rate})
    progress, batches = project_progress(project), open_batches(project, counted=BATCHES_SHOWN)
    context = {
        "member": member,
        "steps": list(next_steps(member, batches)),
        "progress": progress,
        "batches": batches[:BATCHES_SHOWN],
        "more_batches": len(batches[BATCHES_SHOWN:]),
        "alerts": alerts(project),
        "model": serving_model(project),
        "jobs": recent_jobs(member).exclude(creator=None, state=Job.State.DONE).defer("curve", "result")[:5],
    }
    return render(request, "site/overview.html", context | dashboard.layout(progress, project.options))


@cache_control(private=True, max_age=365 * 24 * 3600)  # its address changes with the project's stamp
def label_colours(request: SignedIn, project_id: int) -> HttpResponse:
    """Give the stylesheet that colours a project's labels, and hides attributes that have their default."""
    labels = label_set(member_for(request.user, project_id, "label").project)
    rules = []
    for label in (labels.by_id[pk] for pk in labels.ids.values()):
        rules.append(f".{css_class(label.name)}{{--label:{label.color}}}")
        rules += [
            f".{css_class(label.name, each['name'], each['default'])}{{display:none}}"
            for each in label.attributes
            if each["default"]
        ]
    return HttpResponse("\n".join(rules), "text/css")
