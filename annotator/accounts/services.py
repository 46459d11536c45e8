import hashlib
import secrets
from typing import Any

from django.contrib.auth import SESSION_KEY
from django.contrib.auth.tokens import PasswordResetTokenGenerator
from django.contrib.sessions.models import Session
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.db.models import F
from django.urls import reverse
from django.utils import timezone
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import Token, User
from extraction.errors import Refused


class _LinkTokens(PasswordResetTokenGenerator):
    def _make_hash_value(self, user: Any, timestamp: int) -> str:
        return f"{super()._make_hash_value(user, timestamp)} {user.links}"


link_tokens = _LinkTokens()


def withdraw_links(user: User) -> None:
    """Make a person's password links stop working."""
    User.objects.filter(pk=user.pk).update(links=F("links") + 1)
    user.refresh_from_db(fields=["links"])


def shut_out(user: User) -> None:
    """End every way in that they have now, so that none comes back with a reactivation."""
    withdraw_links(user)
    user.tokens.all().delete()
    sessions = Session.objects.filter(expire_date__gt=timezone.now()).iterator()
    Session.objects.filter(
        pk__in=[s.pk for s in sessions if s.get_decoded().get(SESSION_KEY) == str(user.pk)]
    ).delete()


def add_user(*, username: str, admin: bool = False) -> User:
    """Make an account. The account has no password until its link is opened."""
    user = User(username=User.normalize_username(username), is_superuser=admin)
    user.set_unusable_password()
    try:
        user.clean_fields()
        with transaction.atomic():
            if User.objects.filter(username__iexact=user.username).exists():
                raise IntegrityError  # two names that differ only in case would be taken for each other
            user.save()
    except ValidationError as error:
        message = _("A user name has 1 to 150 letters, digits and @ . + - _, with no blanks.")
        raise Refused("bad_username", message).at(field="username") from error
    except IntegrityError as error:
        message = _("There is already a user named %(name)s.")
        raise Refused("username_taken", message, name=username).at(field="username") from error
    return user


def user_named(username: str) -> User:
    """Find an account by its name, or refuse."""
    if user := User.objects.filter(username=User.normalize_username(username)).first():
        if user.is_active:
            return user
        message = _("The account %(name)s is deactivated. A site admin can reactivate it under Accounts.")
        raise Refused("deactivated", message, name=username).at(field="username")
    message = _("There is no user named %(name)s. A site admin can make the account.")
    raise Refused("unknown_user", message, name=username).at(field="username")


def password_path(user: User) -> str:
    """Make a link that sets the password, and stops working once it has."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, link_tokens.make_token(user)])


def setup_key() -> str | None:
    """Give the secret in the first start's link; None once there is a site admin."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("quandian.setup", "first admin", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str | None:
    """Give the path at which the first admin's account is made."""
    return reverse("setup", args=[key]) if (key := setup_key()) else None


def token_digest(secret: str) -> str:
    """Hash a token as it is stored."""
    return hashlib.sha256(secret.encode()).hexdigest()


def new_token(*, user: User, name: str = "", project_id: int | None = None, read_only: bool = False) -> str:
    """Make an API token, and give its secret."""
    secret = f"qd_{secrets.token_urlsafe(32)}"
    Token.objects.create(
        user=user, name=name, project_id=project_id, read_only=read_only, digest=token_digest(secret)
    )
    return secret
