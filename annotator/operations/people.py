"""What a site admin does to accounts, each with its entry in the audit log. No actor: a command."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.accounts.services import add_user, password_path, shut_out, withdraw_links
from annotator.projects import audit
from annotator.projects.access import memberships
from annotator.web.errors import Conflict
from annotator.workflow.staffing import release_tasks


@transaction.atomic
def invite(*, username: str, admin: bool, actor: User | None) -> User:
    user = add_user(username=username, admin=admin)
    audit.record(None, actor, "account.created", user=user.username, admin=admin)
    return user


def reset_path(user: User, actor: User | None) -> str:
    if not user.is_active:
        raise Conflict("deactivated", _("This account is deactivated. Reactivate it first."))
    audit.record(None, actor, "account.link_made", user=user.username)
    withdraw_links(user)
    return password_path(user)


@transaction.atomic
def change_account(user: User, *, actor: User, active: bool | None = None, admin: bool | None = None) -> None:
    """A deactivated person keeps their work and their roles, loses their tokens, and frees their tasks."""
    admins = set(User.objects.select_for_update(no_key=True).filter(is_superuser=True, is_active=True))
    if False in (active, admin) and admins == {user}:
        raise Conflict("last_site_admin", _("The site needs an admin. Make someone else one first."))
    user.refresh_from_db()
    if admin not in (None, user.is_superuser):
        user.is_superuser = bool(admin)
        audit.record(None, actor, "account.role_changed", user=user.username, admin=admin)
    if active not in (None, user.is_active):
        user.is_active = bool(active)
        audit.record(None, actor, f"account.{'re' if active else 'de'}activated", user=user.username)
    user.save(update_fields=["is_superuser", "is_active"])
    if not user.is_active:
        shut_out(user)
        for member in memberships(user):
            release_tasks(project=member.project, user=user)
