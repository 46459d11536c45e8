from typing import Any, cast

from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed
from rest_framework.request import Request

from annotator.accounts.models import Token, User
from annotator.accounts.services import token_digest


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Any]:
        try:
            token = Token.objects.select_related("user").get(digest=token_digest(key), user__is_active=True)
        except Token.DoesNotExist:
            raise AuthenticationFailed(
                _("This token is not valid. Make a new one on your account page.")
            ) from None
        return token.user, token


def caller(request: Request) -> User:
    """Every API view requires a user; this tells the type checker."""
    return cast(User, request.user)
