"""Model versions: retraining, recipes, a version's page, and which one serves."""

from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.jobs.selectors import recent_jobs
from annotator.learning.active.quick_learner import FIRST_FIT, best_scorer, is_on
from annotator.learning.forms import HEADS, CompareForm, RecipeForm, RetrainForm
from annotator.learning.inputs import RollBackInput, UploadInput
from annotator.learning.selectors import latest_fit, newly_accepted, version_for
from annotator.learning.training import method_comparison
from annotator.learning.training.recipes import options_of, recipe_choices, save_recipe, title_of
from annotator.learning.training.retrain import start_retrain
from annotator.learning.versions import archives, promotion
from annotator.learning.versions.deletion import delete_version
from annotator.learning.versions.dev_errors import ERROR_KINDS, dev_errors
from annotator.projects.access import member_for, require
from annotator.web.errors import error_body
from extraction.errors import Refused
from extraction.models.presets import parse_recipe
from extraction.models.training.auto_config import REASONS


def models(request: SignedIn, project_id: int) -> HttpResponse:
    """List the versions, and start a retrain."""
    member = member_for(request.user, project_id, "lead")
    project = member.project
    form = RetrainForm.of(request, member=member, recipe_choices=recipe_choices(project))
    if form.is_valid():
        require(member, "admin")
        with form.showing_refusals():
            start_retrain(project=project, creator=request.user, **form.cleaned_data)
            return redirect("models", project_id)
    latest, fit = recent_jobs(member).filter(kind__in=["retrain", "upload"]).first(), latest_fit(project)
    versions = promotion.with_comparable_f1(project)
    problem, best = fit and (fit.error or fit.no_encoder), best_scorer(project)
    context = {
        "member": member,
        "form": form,
        "retrain": latest,
        "feedback": latest and recent_jobs(member).filter(kind="feedback", id__gt=latest.pk).first(),
        "versions": [(each, f1, title_of(each.recipe_name)) for each, f1 in versions],
        "serving": next((each for each, _f1 in versions if each.serving), None),
        "previous": promotion.previous_version(project),
        "new": newly_accepted(project),
        "quick": {
            "on": is_on(project),
            "first": FIRST_FIT,
            "fit": fit,
            "suggests": bool(best and best.quick),
        },
        "quick_error": problem and error_body(Refused.from_json(problem)),
    }
    return render(request, "learning/models.html", context)


def recipes(request: SignedIn, project_id: int) -> HttpResponse:
    """Edit and save a recipe."""
    member = member_for(request.user, project_id, "admin")
    project, name = member.project, request.GET.get("name", "auto")
    saved = project.recipes.filter(name=name).first()

    stored = options_of(project, name)
    initial = {"name": saved.name, "chosen": saved.chosen} if saved else {}
    form = RecipeForm.of(request, initial=initial | {"options": stored if saved else {"base": stored}})
    if form.is_valid():
        with form.showing_refusals():
            edited = saved is not None and saved.name == form.cleaned_data["name"]
            save_recipe(project=project, author=request.user, replace=edited, **form.cleaned_data)
            return redirect("models", project_id)
    context = {
        "member": member,
        "form": form,
        "offers": recipe_choices(project),
        "name": name,
        "saved": saved,
        "values": vars(parse_recipe(stored)),
    }
    return render(request, "learning/recipes.html", context)


def compare(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the latest comparison of methods, and start one."""
    member = member_for(request.user, project_id, "admin")

    form = CompareForm.of(request, member=member)
    if form.is_valid():
        with form.showing_refusals():
            method_comparison.start_comparison(member, **form.cleaned_data)
            return redirect("compare", project_id)
    job = recent_jobs(member).filter(kind="compare").first()
    context = {
        "member": member,
        "form": form,
        "job": job,
        "shown": job and job.result and method_comparison.shown(job),
    }
    return render(request, "learning/compare.html", context)


@require_POST
def adopt_method(request: SignedIn, project_id: int) -> HttpResponse:
    """Make a compared method the project's recipe."""
    method_comparison.adopt(member_for(request.user, project_id, "admin"), request.POST.get("adopt", ""))
    return redirect("models", project_id)


@require_POST
def delete_recipe(request: SignedIn, project_id: int) -> HttpResponse:
    """Delete a saved recipe."""
    member_for(request.user, project_id, "admin").project.recipes.filter(
        name=request.POST.get("delete")
    ).delete()
    return redirect("recipes", project_id)


def version(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    """Show a version's scores and errors."""
    member, found = version_for(request.user, project_id, number, "lead")
    report, kind = found.evaluation.report, request.GET.get("errors", "")
    recipe, kinds = found.card["recipe"], [error["kind"] for error in found.evaluation.errors]
    context = {
        "member": member,
        "version": found,
        "report": report,
        "recipe": title_of(found.recipe_name),
        "head": method_comparison.TITLES.get(recipe["method"]) or HEADS[recipe["head"] or "crf"],
        "reasons": [gettext(REASONS[reason]) for reason in found.card["reasons"] if reason in REASONS],
        "labels": [
            (name, tally, report["rules"]["labels"].get(name)) for name, tally in report["labels"].items()
        ],
        # As lists, since a template would take a label named "items" for the method.
        "categories": list(report.get("category_labels", {}).items()),
        "attributes": [
            (name, about | {"tallies": list(about["values"].items())})
            for name, about in report.get("attributes", {}).items()
        ],
        "error_kinds": [
            (name, title, kinds.count(name)) for name, title in ERROR_KINDS.items() if name in kinds
        ],
        "kind": kind,
        "errors": [error | {"title": ERROR_KINDS[error["kind"]]} for error in dev_errors(found, kind, 100)],
    }
    return render(request, "learning/version.html", context)


@require_POST
def promote(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    """Make a version serve."""
    promotion.promote(version_for(request.user, project_id, number, "admin")[1], request.user)
    return redirect("models", project_id)


@require_POST
def delete(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    """Delete a version."""
    delete_version(version_for(request.user, project_id, number, "admin")[1], request.user)
    return redirect("models", project_id)


@require_POST
def roll_back(request: SignedIn, project_id: int) -> HttpResponse:
    """Go back to the version that served before."""
    project = member_for(request.user, project_id, "admin").project
    promotion.roll_back(project, request.user, **RollBackInput.read_form(request.POST))
    return redirect("models", project_id)


@require_POST
def upload(request: SignedIn, project_id: int) -> HttpResponse:
    """Take in a model that was trained elsewhere."""
    project = member_for(request.user, project_id, "admin").project
    archives.start_upload(project=project, creator=request.user, **UploadInput.read_form(request.FILES))
    return redirect("models", project_id)
