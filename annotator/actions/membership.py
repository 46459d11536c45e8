"""Changing who is in a project, and freeing the tasks that they can then no longer do."""

from copy import copy

from django.db import transaction
from django.shortcuts import get_object_or_404

from annotator.accounts.models import User
from annotator.accounts.services import user_named
from annotator.operations import account_changes
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.projects.services import remove_member, set_member
from annotator.workflow.tasks.eligibility import release_tasks


@transaction.atomic
def set_role(admin: Member, user: User, role: str) -> Member:
    """Add a person to the project, or change their role."""
    member = set_member(project=require(admin, "admin").project, user=user, role=role, actor=admin.user)
    release_tasks(member)
    return member


@transaction.atomic
def add_member(admin: Member, username: str, role: str) -> User | None:
    """Give a person a role by name. For a site admin an unknown name makes an account, which is returned."""
    invited = None
    if admin.user.is_superuser and not User.objects.filter(username=username).exists():
        invited = account_changes.invite(username=username, admin=False, actor=admin.user)
    set_role(admin, user_named(username), role)
    return invited


@transaction.atomic
def dismiss(admin: Member, member_id: int) -> None:
    """Remove a member. Their work stays."""
    leaving = get_object_or_404(require(admin, "admin").project.members, pk=member_id)
    remove_member(
        member=copy(leaving), actor=admin.user
    )  # deleting clears the id, which `leaving` still needs
    release_tasks(leaving)
