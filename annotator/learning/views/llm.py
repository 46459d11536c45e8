"""The language model's pages: a site admin's endpoints, and a project's tries and runs."""

from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.urls import reverse
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.accounts.permissions import require_site_admin
from annotator.corpus.search.inputs import SelectionInput
from annotator.corpus.search.selection import Selection
from annotator.jobs.models import Job
from annotator.jobs.selectors import recent_jobs
from annotator.learning.llm import endpoints as named
from annotator.learning.llm import labels, runs, tries
from annotator.learning.llm.asking import used_today
from annotator.learning.llm.forms import EndpointForm, RunForm, TryForm
from annotator.learning.llm.inputs import SetupInput
from annotator.learning.llm.prompts import prompt_of, prompt_row
from annotator.learning.llm.sample import try_endpoint
from annotator.learning.models import LlmEndpoint, LlmTry
from annotator.learning.selectors import serving_model
from annotator.learning.training.retrain import start_retrain
from annotator.projects.access import member_for
from annotator.projects.models import Project

ANSWERS_SHOWN = 50


def endpoints(request: SignedIn, endpoint_id: int | None = None) -> HttpResponse:
    """Let a site admin name a language model, or change, test or remove one."""
    require_site_admin(request.user)
    endpoint = LlmEndpoint() if endpoint_id is None else get_object_or_404(LlmEndpoint, pk=endpoint_id)
    if endpoint.pk and "remove" in request.POST:
        named.remove_endpoint(endpoint, request.user)
        return redirect("llm")
    had_key = bool(endpoint.key)
    initial = named.show_endpoint(endpoint)
    form = EndpointForm.of(request, has_key=had_key, initial=initial)
    if form.is_valid():
        with form.showing_refusals():
            named.save_endpoint(endpoint, request.user, **form.changes())
            deleted = had_key and not endpoint.key
            messages.success(request, _("Saved. The stored key was deleted.") if deleted else _("Saved."))
            if "test" in request.POST:
                request.session["llm_tested"] = try_endpoint(endpoint)
            return redirect("llm-endpoint", endpoint.pk)
    context = {
        "form": form,
        "endpoint": endpoint,
        "endpoints": LlmEndpoint.objects.order_by("id"),
        "tested": request.session.pop("llm_tested", None),
    }
    return render(request, "learning/llm/endpoints.html", context)


def _rows(scores: dict[str, Any]) -> dict[str, Any]:
    rows: dict[str, Any] = scores["labels"] | scores.get("category_labels", {})
    return rows | ({_("Relations"): scores["relations"]} if scores["relations"]["f1"] is not None else {})


def _compared(latest: LlmTry, before: LlmTry | None) -> dict[str, Any]:
    """The latest try, beside the one before it."""
    earlier, answers = _rows(before.scores) if before else {}, tries.answers_of(latest)
    return {
        "tried": tries.show_try(latest),
        "before": before and tries.show_try(before),
        "same_documents": before and dict(before.answers).keys() == dict(latest.answers).keys(),
        "rows": [(name, tally, earlier.get(name)) for name, tally in _rows(latest.scores).items()],
        "answers": answers[:ANSWERS_SHOWN],
        "differing": sum(not each["same"] for each in answers),
    }


def _work(project: Project, endpoint: LlmEndpoint, selection: Selection) -> dict[str, Any]:
    prompt = prompt_of(project)
    row = prompt_row(project, endpoint, prompt)
    latest, before, *_none = *tries.tries_of(project).order_by("-id")[:2], None, None
    return (_compared(latest, before) if latest else {}) | {
        "prompt": prompt.system(),
        "changed": latest and latest.prompt_id != row.pk,
        "on_dev": tries.labelled(project, dev=True).count(),
        "on_pool": tries.labelled(project, dev=False).count(),
        "waiting": runs.unanswered(project, selection, row).count(),
        "narrowed": any(vars(selection).values()),
        "used": used_today(project),
    }


def language_model(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the project's language model: how good it is, what it has labelled, and what to do with that."""
    member = member_for(request.user, project_id, "lead")
    project, setup = member.project, named.setup_of(member.project)
    options: dict[str, Any] = {"label_suffix": "", "initial": {"instructions": setup.instructions}}
    context = {
        "member": member,
        "endpoint": setup.endpoint,
        "endpoints": LlmEndpoint.objects.order_by("id"),
        "try_form": TryForm(auto_id="try_%s", **options),
        "run_form": RunForm(auto_id="run_%s", **options),
        "try_job": recent_jobs(member).filter(kind="llm-try").first(),
        "run_job": recent_jobs(member).filter(kind="llm").first(),
        "labelled": labels.labelled_by_llm(project).count(),
        "version": serving_model(project),
    }
    if setup.endpoint:
        context |= _work(project, setup.endpoint, Selection(**SelectionInput.read(request.GET)))
    return render(request, "learning/llm/project.html", context)


def _back(request: SignedIn, project_id: int, part: str) -> HttpResponse:
    """Return to a part of the page, with the selection that it was opened for."""
    query = request.GET.urlencode()
    return redirect(f"{reverse('language-model', args=[project_id])}{query and '?'}{query}#{part}")


def _under_way(project: Project, kind: str) -> bool:
    """As after a double click."""
    return project.jobs.filter(kind=kind, state__in=Job.OPEN).exists()


@require_POST
def pick(request: SignedIn, project_id: int) -> HttpResponse:
    """Pick the project's language model."""
    member = member_for(request.user, project_id, "admin")
    named.pick_endpoint(member, SetupInput.read_form(request.POST).get("endpoint"))
    return redirect("language-model", project_id)


@require_POST
def start_try(request: SignedIn, project_id: int) -> HttpResponse:
    """Save the instructions, and try them if a button says on what."""
    member = member_for(request.user, project_id, "lead")
    values = TryForm.of(request).valid_data()
    if "on" not in request.POST:
        named.set_instructions(member.project, values["instructions"])
        messages.success(request, _("Saved."))
    elif not _under_way(member.project, "llm-try"):
        tries.start_try(member, dev=request.POST["on"] == "dev", **values)
    return _back(request, project_id, "try")


@require_POST
def start_run(request: SignedIn, project_id: int) -> HttpResponse:
    """Have the language model label the selection in the address."""
    member = member_for(request.user, project_id, "lead")
    if not _under_way(member.project, "llm"):
        runs.start_run(member, **RunForm.of(request).valid_data(), **SelectionInput.read(request.GET))
    return _back(request, project_id, "run")


@require_POST
def teach(request: SignedIn, project_id: int) -> HttpResponse:
    """Start a retrain that also learns from the language model's labels."""
    project = member_for(request.user, project_id, "admin").project
    if not _under_way(project, "retrain"):
        start_retrain(project=project, creator=request.user, llm=True)
    return redirect("models", project_id)
