from collections.abc import Collection
from typing import Any

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import get_language, gettext
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.accounts.permissions import require_site_admin
from annotator.exchange.demo import open_demo
from annotator.exchange.imports.forms import LABEL_FIELD, OptionsForm, UploadForm
from annotator.exchange.imports.options import ImportOptions
from annotator.exchange.imports.pipeline import create_import, imports_of, keep_upload
from annotator.exchange.imports.preview import Preview, preview_of
from annotator.exchange.imports.undo import undo_import
from annotator.exchange.selection_batches import spot_check
from annotator.jobs.selectors import recent_jobs
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Member
from annotator.web.errors import error_body
from extraction.formats import FORMATS

_LABELS_SHOWN = 200
_BAD_SHOWN = 20
_ANSWERS: dict[str, dict[str, Any]] = {"trust": {"trust_anyway": True}, "suggest": {"use": "suggestions"}}


def import_(request: SignedIn, project_id: int) -> HttpResponse:
    """Take a file, and list earlier imports."""
    member = member_for(request.user, project_id, "lead")
    form = UploadForm.of(request)
    if form.is_valid():
        return redirect(
            "preview", project_id, keep_upload(member.project, request.user, form.cleaned_data["file"]).pk
        )
    earlier = imports_of(member).select_related("job")[:30]
    return render(request, "exchange/import.html", {"member": member, "form": form, "imports": earlier})


def _label_row(name: str, found: Preview, known: Collection[tuple[str, str]]) -> dict[str, Any]:
    """A label can become only another of its own kind."""
    kinds = [kind for kind in Label.Kind.values if (kind, name) in found.kinds]
    fitting = [other for _kind, other in known if all((kind, other) in known for kind in kinds)]
    return {
        "name": name,
        "kinds": [str(Label.Kind(kind).label) for kind in kinds],
        "field": LABEL_FIELD + name,
        "new": name not in fitting,
        "others": [other for other in dict.fromkeys(fitting) if other != name],
    }


def _shown(member: Member, found: Preview, options: ImportOptions) -> dict[str, Any]:
    known = label_set(member.project).ids
    labels = [
        _label_row(name, found, known) | {"count": count, "chosen": options.labels.get(name, name)}
        for name, count in found.labels.most_common(_LABELS_SHOWN)
    ]
    return {
        "preview": found,
        "format": gettext(FORMATS[found.seen["format"]].title) if "format" in found.seen else "",
        "error": found.error and error_body(found.error),
        "bad_lines": [error.explain(gettext) for error in found.bad.listed[:_BAD_SHOWN]],
        "questions": [question.explain(gettext) for question in found.questions],
        "labels": labels,
        "relabelled": any(label["chosen"] != label["name"] for label in labels),
    }


def preview(request: SignedIn, project_id: int, upload_id: int) -> HttpResponse:
    """Show what importing a file would do, and start it."""
    member = member_for(request.user, project_id, "lead")
    if not (upload := member.project.uploads.filter(pk=upload_id, creator=request.user).first()):
        messages.info(request, gettext("That file has been imported, or is no longer kept."))  # as after Back
        return redirect("import", project_id)
    form, options = OptionsForm.of(request, initial={"split": "pool"}), ImportOptions()
    form.prepare(member)
    if form.is_valid():
        with form.showing_refusals():
            options = ImportOptions(**form.options())
            if "start" in request.POST:
                job = create_import(
                    project=member.project, creator=request.user, file=upload, **form.options()
                )
                return redirect("import-job", project_id, enqueue(job).pk)
    found = preview_of(member.project, upload, options)
    form.fit(found)
    context = {"member": member, "upload": upload, "form": form}
    return render(request, "exchange/preview.html", context | _shown(member, found, options))


def import_job(request: SignedIn, project_id: int, job_id: int) -> HttpResponse:
    """Show an import's progress and result; a POST starts it again, with the answer to what stopped it."""
    member = member_for(request.user, project_id, "lead")
    job = get_object_or_404(recent_jobs(member), pk=job_id, kind="import")
    upload = member.project.uploads.filter(pk=job.params["upload"], creator=request.user).first()
    if request.method == "POST" and upload:
        options = job.params["options"] | _ANSWERS.get(request.POST.get("answer", ""), {"skip_bad": True})
        again = create_import(project=member.project, creator=request.user, file=upload, **options)
        return redirect("import-job", project_id, enqueue(again).pk)
    context = {
        "member": member,
        "job": job,
        "upload": upload,
        "origin": imports_of(member).filter(job=job).first(),
    }
    return render(request, "exchange/import_job.html", context)


@require_POST
def undo(request: SignedIn, project_id: int, import_id: int) -> HttpResponse:
    """Undo an import."""
    member = member_for(request.user, project_id, "lead")
    undo_import(member, get_object_or_404(imports_of(member), pk=import_id))
    messages.success(request, gettext("The import is undone."))
    return redirect("import", project_id)


@require_POST
def check(request: SignedIn, project_id: int, import_id: int) -> HttpResponse:
    """Put an import's trusted labels through a spot check."""
    member = member_for(request.user, project_id, "lead")
    return redirect("batch", spot_check(member, get_object_or_404(imports_of(member), pk=import_id)).pk)


@require_POST
def demo(request: SignedIn) -> HttpResponse:
    """Open the demo project."""
    require_site_admin(request.user)
    return redirect(
        "overview", open_demo(request.user, "zh" if (get_language() or "").startswith("zh") else "en").pk
    )
