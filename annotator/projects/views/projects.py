from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotator.accounts.invitations import links_to_show, redirect_with_links
from annotator.accounts.models import SignedIn
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import password_path
from annotator.actions.membership import Added, add_members, dismiss, set_role
from annotator.actions.project_copy import copy_project
from annotator.actions.project_deletion import delete_project
from annotator.actions.project_settings import reconfigure
from annotator.operations.backups.automatic import KEPT
from annotator.projects import services
from annotator.projects.access import member_for
from annotator.projects.forms import (
    CopyForm,
    MembersForm,
    ProjectForm,
    RoleForm,
    SettingsForm,
)
from annotator.projects.models import Member, Project
from annotator.workflow.tasks.eligibility import project_needs

NEEDS_SHOWN = 5


def new_project(request: SignedIn) -> HttpResponse:
    """Make a project."""
    require_site_admin(request.user)
    form = ProjectForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            return redirect("overview", services.create_project(creator=request.user, **form.cleaned_data).pk)
    return render(request, "projects/new.html", {"form": form})


def settings(request: SignedIn, project_id: int) -> HttpResponse:
    """Show and change a project's settings."""
    member = member_for(request.user, project_id, "lead")
    form = SettingsForm.of(request, member=member)
    if form.is_valid():
        values = dict(form.cleaned_data)
        name, description = values.pop("name"), values.pop("description")
        with form.showing_refusals():
            reconfigure(member, name=name, description=description, settings=values)
            messages.success(request, _("Saved."))
            return redirect("settings", project_id)
    return render(request, "projects/settings.html", {"member": member, "form": form, "backups": KEPT})


@require_POST
def make_team(request: SignedIn, project_id: int) -> HttpResponse:
    """Turn a solo project into a team project."""
    reconfigure(member_for(request.user, project_id, "admin"), mode=Project.Mode.TEAM)
    messages.success(request, _("This is a team project now. Add its members, then make a batch."))
    return redirect("members", project_id)


@require_POST
def archive(request: SignedIn, project_id: int) -> HttpResponse:
    """Archive a project, or reopen it."""
    reconfigure(member_for(request.user, project_id, "admin"), archived="reopen" not in request.POST)
    return redirect("settings", project_id)


@require_POST
def copy(request: SignedIn, project_id: int) -> HttpResponse:
    """Copy a project without its data."""
    member = member_for(request.user, project_id, "admin")
    require_site_admin(request.user)
    return redirect("overview", copy_project(member, **CopyForm.of(request).valid_data()).pk)


@require_POST
def delete(request: SignedIn, project_id: int) -> HttpResponse:
    """Delete a project for good."""
    member = member_for(request.user, project_id, "admin")
    delete_project(member, confirm=request.POST.get("confirm", ""))
    messages.success(request, _("%(name)s is deleted.") % {"name": member.project.name})
    return redirect("home")


def _report(request: SignedIn, added: Added) -> None:
    if count := len(added.members):
        message = ngettext("%(count)s member was added.", "%(count)s members were added.", count)
        messages.success(request, message % {"count": count})
    if added.already:
        names = ", ".join(f"{each.user.username} ({each.get_role_display()})" for each in added.already)
        messages.warning(
            request, _("Already in the project, and left as they were: %(names)s") % {"names": names}
        )


def members(request: SignedIn, project_id: int) -> HttpResponse:
    """List the members, and add some."""
    member = member_for(request.user, project_id, "lead" if request.method in ("GET", "HEAD") else "admin")
    form = MembersForm.of(request)
    if form.is_valid():
        with form.showing_refusals():
            added = add_members(member, **form.cleaned_data)
            _report(request, added)
            return redirect_with_links(
                request, request.path, [(user, password_path(user)) for user in added.invited]
            )
    context = {
        "member": member,
        "form": form,
        "members": member.project.members.select_related("user").order_by("-user__is_active", "id"),
        "needs": project_needs(member.project)[:NEEDS_SHOWN],
        "roles": [(value, str(title)) for value, title in Member.Role.choices],
        "invitations": links_to_show(request) if request.user.is_superuser else [],
    }
    return render(request, "projects/members.html", context)


@require_POST
def change_role(request: SignedIn, project_id: int, member_id: int) -> HttpResponse:
    """Give a member another role."""
    admin = member_for(request.user, project_id, "admin")
    user = get_object_or_404(admin.project.members, pk=member_id).user
    changed = set_role(admin, user, **RoleForm.of(request).valid_data())
    words = {"name": user.username, "role": changed.get_role_display()}
    messages.success(request, _("The role of %(name)s is now: %(role)s.") % words)
    return redirect("overview" if user == request.user else "members", project_id)


@require_POST
def remove_member(request: SignedIn, project_id: int, member_id: int) -> HttpResponse:
    """Remove a member."""
    admin = member_for(request.user, project_id, "admin")
    dismiss(admin, member_id)
    return redirect("home") if member_id == admin.pk else redirect("members", project_id)
