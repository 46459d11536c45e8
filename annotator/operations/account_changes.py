"""What is done to accounts, each with its entry in the audit log. No actor: a command."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import Token, User
from annotator.accounts.services import add_user, new_token, password_path, shut_out, withdraw_links
from annotator.operations.login_limits import forgive
from annotator.projects import audit
from annotator.projects.access import member_for, memberships
from annotator.web.errors import Conflict
from annotator.workflow.tasks.eligibility import release_tasks


@transaction.atomic
def invite(*, username: str, admin: bool, actor: User | None) -> User:
    """Make an account that has no password yet."""
    user = add_user(username=username, admin=admin)
    audit.record(None, actor, "account.created", user=user.username, admin=admin)
    return user


def reset_path(user: User, actor: User | None) -> str:
    """Make a new password link, and log that."""
    if not user.is_active:
        raise Conflict("deactivated", _("This account is deactivated. Reactivate it first."))
    audit.record(None, actor, "account.link_made", user=user.username)
    withdraw_links(user)
    return password_path(user)


@transaction.atomic
def note_password_from_link(user: User) -> int:
    """Log a password that was set by link.

    Whoever had the old password may have made tokens, so a reset revokes them. Returns how many.
    """
    forgive(user.username)
    revoked = user.tokens.all().delete()[0] if user.last_login else 0
    audit.record(None, user, "account.password_set", tokens_revoked=revoked)
    return revoked


@transaction.atomic
def issue_token(
    user: User, *, actor: User | None, name: str = "", project_id: int | None, read_only: bool
) -> str:
    """Make an API token, and log that."""
    project = None if project_id is None else member_for(user, project_id, "label").project
    audit.record(project, actor, "token.made", user=user.username, name=name, read_only=read_only)
    return new_token(user=user, name=name, project_id=project_id, read_only=read_only)


@transaction.atomic
def revoke_token(token: Token) -> None:
    """Delete a token, and log that."""
    audit.record(None, token.user, "token.revoked", name=token.name)
    token.delete()


@transaction.atomic
def change_account(user: User, *, actor: User, active: bool | None = None, admin: bool | None = None) -> None:
    """Change whether an account is active, or a site admin.

    A deactivated person keeps their work and their roles, loses their tokens, and frees their tasks.
    """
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
            release_tasks(member)
