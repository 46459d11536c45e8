from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import password_path
from annotator.actions.membership import add_member, dismiss
from annotator.actions.project_settings import reconfigure
from annotator.actions.reports import uses_of_label
from annotator.corpus.label_use import delete_label
from annotator.projects import services
from annotator.projects.access import label_for, member_for
from annotator.projects.forms import (
    LabelForm,
    MemberForm,
    MergeForm,
    NewLabelsForm,
    ProjectForm,
    SettingsForm,
    attribute_forms,
)
from annotator.projects.labels import add_labels_named, label_set, save_label
from annotator.projects.models import Member
from annotator.workflow.tasks.eligibility import project_needs


def new_project(request: SignedIn) -> HttpResponse:
    """Make a project."""
    require_site_admin(request.user)
    form = ProjectForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return redirect("overview", services.create_project(creator=request.user, **form.cleaned_data).pk)
    return render(request, "projects/new.html", {"form": form})


def settings(request: SignedIn, project_id: int) -> HttpResponse:
    """Show and change a project's settings, beside its labels."""
    member = member_for(request.user, project_id, "lead")
    form = SettingsForm.of(request, member=member)
    if form.is_valid():
        values = dict(form.cleaned_data)
        name, description = values.pop("name"), values.pop("description")
        with form.showing_refusals():
            reconfigure(member, name=name, description=description, settings=values)
            messages.success(request, _("Saved."))
            return redirect("settings", project_id)
    labels = label_set(member.project)
    context = {
        "member": member,
        "form": form,
        "labels": labels.entities + labels.relations,
        "new": NewLabelsForm(),
    }
    return render(request, "projects/settings.html", context)


@require_POST
def add_labels(request: SignedIn, project_id: int) -> HttpResponse:
    """Add labels by name."""
    project = member_for(request.user, project_id, "lead").project
    add_labels_named(project, **NewLabelsForm.of(request).valid_data())
    return redirect("settings", project_id)


def edit_label(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Change a label and its attributes."""
    member, label = label_for(request.user, project_id, label_id)
    form, rows = LabelForm.of(request, label=label), attribute_forms(request, label)
    if form.is_valid() and all(row.is_valid() for row in rows):
        attributes = [row.cleaned_data for row in rows if row.cleaned_data["name"]]
        with form.showing_refusals():
            save_label(label, attributes=attributes, **form.cleaned_data)
            return redirect("settings", project_id)
    context = {"member": member, "label": label, "form": form, "attributes": rows}
    return render(request, "projects/label.html", context)


def remove_label(request: SignedIn, project_id: int, label_id: int) -> HttpResponse:
    """Show what uses a label, and delete it."""
    member, label = label_for(request.user, project_id, label_id)
    if request.method == "POST":
        delete_label(label, actor=request.user, confirm=True)
        return redirect("settings", project_id)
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
    return redirect("settings", project_id)


def members(request: SignedIn, project_id: int) -> HttpResponse:
    """List the members, and add one or change a role."""
    member = member_for(request.user, project_id, "admin")
    form, invited = MemberForm.of(request), None
    if form.is_valid():
        with form.showing_refusals():
            invited = add_member(member, form.cleaned_data["username"], form.cleaned_data["role"])
            if not invited:
                return redirect("members", project_id)
            form = MemberForm()
    context = {
        "member": member,
        "form": form,
        "members": member.project.members.select_related("user").order_by("id"),
        "needs": project_needs(member.project),
        "roles": Member.Role.choices,
        "invited": invited,
        "link": invited and request.build_absolute_uri(password_path(invited)),
    }
    return render(request, "projects/members.html", context)


@require_POST
def remove_member(request: SignedIn, project_id: int, member_id: int) -> HttpResponse:
    """Remove a member."""
    dismiss(member_for(request.user, project_id, "admin"), member_id)
    return redirect("members", project_id)
