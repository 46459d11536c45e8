"""Model versions: retraining, recipes, a version's page, and which one serves."""

from django.http import FileResponse, HttpResponse, HttpResponseBase
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn, User
from annotator.jobs.selectors import recent_jobs
from annotator.learning.active.quick_learner import FIRST_FIT, best_scorer, is_on
from annotator.learning.forms import HEADS, CompareForm, RecipeForm, RetrainForm
from annotator.learning.inputs import RollBackInput
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import latest_fit, newly_accepted
from annotator.learning.training import method_comparison
from annotator.learning.training.recipes import options_of, recipe_choices, save_recipe
from annotator.learning.training.retrain import start_retrain
from annotator.learning.versions import archives, promotion
from annotator.learning.versions.evaluation import dev_errors
from annotator.projects.access import member_for, require
from annotator.projects.models import Member, Permission
from annotator.web.errors import error_body
from extraction.errors import Refused
from extraction.models.training.auto_config import REASONS

ERROR_KINDS = {
    "boundary": _("Wrong edge"),
    "label": _("Wrong label"),
    "missed": _("Missed"),
    "spurious": _("Spurious"),
}


def models(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    project = member.project
    form = RetrainForm.of(request, member=member, recipe_choices=recipe_choices(project))
    if form.is_valid():
        require(member, "admin")
        with form.showing_refusals():
            start_retrain(project=project, creator=request.user, **form.cleaned_data)
            return redirect("models", project_id)
    latest, fit = recent_jobs(member).filter(kind__in=["retrain", "upload"]).first(), latest_fit(project)
    problem, best = fit and (fit.error or fit.no_encoder), best_scorer(project)
    context = {
        "member": member,
        "form": form,
        "retrain": latest,
        "feedback": latest and recent_jobs(member).filter(kind="feedback", id__gt=latest.pk).first(),
        "versions": promotion.with_comparable_f1(project),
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
    member = member_for(request.user, project_id, "admin")
    project, name = member.project, request.GET.get("name", "auto")
    saved = project.recipes.filter(name=name).first()
    if "delete" in request.POST and saved:
        saved.delete()
        return redirect("recipes", project_id)
    initial = {"name": saved.name, "chosen": saved.chosen} if saved else {}
    form = RecipeForm.of(
        request, stored=options_of(project, name), site_admin=request.user.is_superuser, initial=initial
    )
    if form.is_valid():
        with form.showing_refusals():
            about = {field: form.cleaned_data[field] for field in ("name", "chosen")}
            save_recipe(project=project, author=request.user, options=form.options(), **about)
            return redirect("models", project_id)
    context = {
        "member": member,
        "form": form,
        "offers": recipe_choices(project),
        "name": name,
        "saved": saved,
    }
    return render(request, "learning/recipes.html", context)


def compare(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "admin")
    if method_comparison.can_adopt(name := request.POST.get("adopt", "")):
        save_recipe(
            project=member.project,
            author=request.user,
            name=str(method_comparison.TITLES[name]),
            options={"base": name},
            chosen=True,
        )
        return redirect("models", project_id)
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


def version_for(
    user: User, project_id: int, number: int, permission: Permission
) -> tuple[Member, ModelVersion]:
    member = member_for(user, project_id, permission)
    return member, get_object_or_404(member.project.model_versions, number=number)


def version(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    member, found = version_for(request.user, project_id, number, "lead")
    report, kind = found.evaluation.report, request.GET.get("errors", "")
    recipe, kinds = found.card["recipe"], [error["kind"] for error in found.evaluation.errors]
    context = {
        "member": member,
        "version": found,
        "report": report,
        "head": method_comparison.TITLES.get(recipe["method"]) or HEADS[recipe["head"] or "crf"],
        "reasons": [gettext(REASONS[reason]) for reason in found.card["reasons"] if reason in REASONS],
        "labels": [
            (name, tally, report["rules"]["labels"].get(name)) for name, tally in report["labels"].items()
        ],
        "error_kinds": [(name, title, kinds.count(name)) for name, title in ERROR_KINDS.items()],
        "kind": kind,
        "errors": [error | {"title": ERROR_KINDS[error["kind"]]} for error in dev_errors(found, kind, 100)],
    }
    return render(request, "learning/version.html", context)


@require_POST
def promote(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    promotion.promote(version_for(request.user, project_id, number, "admin")[1], request.user)
    return redirect("models", project_id)


@require_POST
def roll_back(request: SignedIn, project_id: int) -> HttpResponse:
    project = member_for(request.user, project_id, "admin").project
    promotion.roll_back(project, request.user, **RollBackInput.read(request.POST))
    return redirect("models", project_id)


def zip_response(version: ModelVersion, user: User) -> HttpResponseBase:
    return FileResponse(
        archives.zipped(version, user), as_attachment=True, filename=f"model-{version.number}.zip"
    )


@require_POST
def upload(request: SignedIn, project_id: int) -> HttpResponse:
    project = member_for(request.user, project_id, "admin").project
    if file := request.FILES.get("file"):
        archives.start_upload(project=project, creator=request.user, file=file)
    return redirect("models", project_id)
