"""Changing who is in a project, and freeing the tasks that they can then no longer do."""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass, field

from django.db import transaction
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.accounts.services import user_named
from annotator.operations import account_changes
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.projects.services import remove_member, set_member
from annotator.workflow.tasks.eligibility import release_tasks
from extraction.errors import Refused

MOST_AT_ONCE = 500


@transaction.atomic
def set_role(admin: Member, user: User, role: str) -> Member:
    """Add a person to the project, or change their role."""
    member = set_member(project=require(admin, "admin").project, user=user, role=role, actor=admin.user)
    release_tasks(member)
    return member


@dataclass
class Added:
    members: list[Member] = field(default_factory=list)
    invited: list[User] = field(default_factory=list)  # those of them whose accounts are new
    already: list[Member] = field(default_factory=list)  # they keep the role that they had


@transaction.atomic
def add_members(admin: Member, usernames: Sequence[str], role: str) -> Added:
    """Add people by name: all, or none if a name is refused. For a site admin an unknown name makes an account."""
    project, added = require(admin, "admin").project, Added()
    if len(usernames) > MOST_AT_ONCE:
        raise Refused("too_many", _("Add %(limit)s people at a time."), limit=MOST_AT_ONCE).at(
            field="usernames"
        )
    for name in dict.fromkeys(map(User.normalize_username, usernames)):
        if known := project.members.filter(user__username=name).first():
            added.already.append(known)
            continue
        if admin.user.is_superuser and not User.objects.filter(username=name).exists():
            added.invited.append(account_changes.invite(username=name, admin=False, actor=admin.user))
        # A newcomer holds no task, so there is none to free.
        added.members.append(set_member(project=project, user=user_named(name), role=role, actor=admin.user))
    return added


@transaction.atomic
def dismiss(admin: Member, member_id: int) -> None:
    """Remove a member. Their work stays."""
    leaving = get_object_or_404(require(admin, "admin").project.members, pk=member_id)
    remove_member(
        member=copy(leaving), actor=admin.user
    )  # deleting clears the id, which `leaving` still needs
    release_tasks(leaving)
