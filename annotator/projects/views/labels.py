"""The pages on which a lead defines labels and attributes."""

from django.contrib import messages
from django.http import Http404, HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions.reports import uses_of_label
from annotator.corpus.label_use import delete_label
from annotator.projects import label_table, schema
from annotator.projects.access import label_for, member_for
from annotator.projects.label_changes import add_labels_named, save_label
from annotator.projects.label_forms import AttributeForm, LabelForm, MergeForm, NewLabelsForm, SchemaForm
from annotator.projects.shared_attributes import remove_attribute, save_attribute, shared_attributes
from extraction.errors import Refused


def labels(request: SignedIn, project_id: int) -> HttpResponse:
    """Show every label in one table, and save what was changed in it."""
    member, problem = member_for(request.user, project_id, "lead"), ""
    if request.method == "POST":
        try:
            label_table.save(member.project, request.POST)
        except Refused as error:
            problem = error.explain(_)
        else:
            messages.success(request, _("Saved."))
            return redirect(request.get_full_path())
    context = label_table.context(member.project, request.GET.get("page"), request.POST)
    forms = {"new": NewLabelsForm(), "upload": SchemaForm()}
    return render(request, "projects/labels.html", {"member": member, "problem": problem} | context | forms)


@require_POST
def add_labels(request: SignedIn, project_id: int) -> HttpResponse:
    """Add labels by name."""
    project = member_for(request.user, project_id, "lead").project
    data = NewLabelsForm.of(request).valid_data()
    group = label_table.group_for(project, data["names"]) if data["kind"] == "category" else ""
    add_labels_named(project, **data, group=group)
    return redirect("labels", project_id)


@require_POST
def upload_schema(request: SignedIn, project_id: int) -> HttpResponse:
    """Take labels from a schema file."""
    project = member_for(request.user, project_id, "lead").project
    counts = schema.load(project, schema.read_file(SchemaForm.of(request).valid_data()["file"]), request.user)
    messages.success(request, _("Labels added: %(added)s. Changed: %(changed)s.") % counts)
    return redirect("labels", project_id)


def edit_label(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Change all of one label."""
    member, label = label_for(request.user, project_id, label_id)
    form = LabelForm.of(request, label=label)
    if form.is_valid():
        with form.showing_refusals():
            save_label(label, **form.cleaned_data)
            return redirect("labels", project_id)
    return render(request, "projects/label.html", {"member": member, "label": label, "form": form})


def edit_attribute(request: SignedIn, project_id: int) -> HttpResponse:
    """Add an attribute, or change or remove the one that the query names by one of its labels and its name."""
    member = member_for(request.user, project_id, "lead")
    project, label, name = member.project, request.GET.get("label"), request.GET.get("name")
    old = next((each for each in shared_attributes(project) if each.is_named(label, name)), None)
    if name and old is None:
        raise Http404
    if old and "remove" in request.POST:
        remove_attribute(project, old)
        return redirect("labels", project_id)
    initial = {**old.definition, "labels": [each.name for each in old.labels]} if old else {}
    form = AttributeForm.of(request, project=project, initial=initial)
    if form.is_valid():
        with form.showing_refusals():
            save_attribute(project, old=old, **form.cleaned_data)
            return redirect("labels", project_id)
    return render(request, "projects/attribute.html", {"member": member, "attribute": old, "form": form})


def remove_label(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Show what uses a label, and delete it."""
    member, label = label_for(request.user, project_id, label_id)
    if request.method == "POST":
        delete_label(label, actor=request.user, confirm=True)
        return redirect("labels", project_id)
    context = {
        "member": member,
        "label": label,
        "others": MergeForm.heirs_of(label),
        "uses": uses_of_label(member, label=label.pk),
    }
    return render(request, "projects/remove_label.html", context)


@require_POST
def merge_label(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Merge a label into another."""
    _member, label = label_for(request.user, project_id, label_id)
    delete_label(label, actor=request.user, **MergeForm.of(request, label=label).valid_data())
    return redirect("labels", project_id)
