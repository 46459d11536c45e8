import hashlib
import secrets

from django.contrib.auth.tokens import default_token_generator
from django.core.exceptions import ValidationError
from django.db import IntegrityError, transaction
from django.urls import reverse
from django.utils.crypto import salted_hmac
from django.utils.http import urlsafe_base64_encode
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import Token, User
from extraction.errors import Refused


def add_user(*, username: str, admin: bool = False) -> User:
    """The account has no password until its link is opened."""
    user = User(username=User.normalize_username(username), is_superuser=admin)
    user.set_unusable_password()
    try:
        user.clean_fields()
        with transaction.atomic():
            user.save()
    except ValidationError as error:
        message = _("A user name has 1 to 150 letters, digits and @ . + - _, with no blanks.")
        raise Refused("bad_username", message).at(field="username") from error
    except IntegrityError as error:
        message = _("There is already a user named %(name)s.")
        raise Refused("username_taken", message, name=username).at(field="username") from error
    return user


def user_named(username: str) -> User:
    if user := User.objects.filter(username=User.normalize_username(username), is_active=True).first():
        return user
    message = _("There is no user named %(name)s. A site admin can make the account.")
    raise Refused("unknown_user", message, name=username).at(field="username")


def password_path(user: User) -> str:
    """A link that sets the password, and stops working once it has."""
    uid = urlsafe_base64_encode(str(user.pk).encode())
    return reverse("set-password", args=[uid, default_token_generator.make_token(user)])


def setup_key() -> str | None:
    """The secret in the first start's link; None once there is a site admin."""
    if User.objects.filter(is_superuser=True).exists():
        return None
    return salted_hmac("quandian.setup", "first admin", algorithm="sha256").hexdigest()[:32]


def setup_path() -> str | None:
    return reverse("setup", args=[key]) if (key := setup_key()) else None


def token_digest(secret: str) -> str:
    return hashlib.sha256(secret.encode()).hexdigest()


def new_token(*, user: User, name: str = "", project_id: int | None = None, read_only: bool = False) -> str:
    secret = f"qd_{secrets.token_urlsafe(32)}"
    Token.objects.create(
        user=user, name=name, project_id=project_id, read_only=read_only, digest=token_digest(secret)
    )
    return secret
