"""Who may do what. Every view of a project starts here: 404 for an outsider, 403 for a lower role."""

from collections.abc import Sequence

from django.core.exceptions import PermissionDenied
from django.http import Http404
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext as _

from annotator.accounts.models import User
from annotator.projects.archive import check_request
from annotator.projects.models import Label, Member, Permission, Project
from extraction.errors import Refused, gettext_noop


def _as_site_admin(user: User, project: Project) -> Member:
    # Not saved: a site admin can open any project, but batches do not count on their work.
    return Member(project=project, user=user, role=Member.Role.ADMIN)


def require(member: Member, permission: Permission) -> Member:
    """Refuse a member whose role lacks a permission."""
    if not member.may(permission):
        raise PermissionDenied(_("Your role in this project does not allow this. Ask one of its admins."))
    return member


def member_for(user: User, project_id: int, permission: Permission) -> Member:
    """Find a user's membership of a project, refusing an outsider with 404 and a lower role with 403."""
    if found := list(Member.objects.select_related("project").filter(project=project_id, user=user.pk)):
        member = found[0]
        member.user = user
    else:
        if not user.is_superuser or not (
            project := Project.objects.filter(pk=project_id, deleted=False).first()
        ):
            raise Http404
        member = _as_site_admin(user, project)
    check_request(require(member, permission).project)
    return member


def memberships(user: User) -> list[Member]:
    """List a user's projects, newest first. A site admin is in all."""
    members = list(user.memberships.select_related("project"))
    if user.is_superuser:
        others = Project.objects.filter(deleted=False).exclude(members__user=user)
        members += [_as_site_admin(user, project) for project in others]
    return sorted(members, key=lambda member: -member.project_id)


def staff(project: Project) -> list[Member]:
    """List the people who can be counted on for work."""
    return list(project.members.filter(user__is_active=True).select_related("user").order_by("id"))


def members_named(project: Project, names: Sequence[str], field: str) -> list[Member]:
    """Find active members by their user names, refusing any other name."""
    known = {member.user.username: member for member in staff(project)}
    for name in names:
        if name not in known:
            message = gettext_noop("%(name)s is not a member of this project. Add them first.")
            raise Refused("not_a_member", message, name=name).at(field=field)
    return [known[name] for name in dict.fromkeys(names)]


def label_for(user: User, project_id: int, label_id: int) -> tuple[Member, Label]:
    """Find an active label that a user may change, with their membership."""
    member = member_for(user, project_id, "lead")
    return member, get_object_or_404(member.project.labels, pk=label_id, active=True)
