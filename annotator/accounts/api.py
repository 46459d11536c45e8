from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.models import Token, User
from annotator.accounts.outputs import PasswordLink, TokenJson, UserJson
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import password_path, token_digest
from annotator.operations import account_changes
from annotator.web.rest import Input, ListOf, Operation, paged


class UserInput(Input):
    username = serializers.CharField()
    admin = serializers.BooleanField(default=False)


def _show(user: User) -> dict[str, object]:
    return {"id": user.pk, "username": user.username, "admin": user.is_superuser, "active": user.is_active}


@Operation("GET", ListOf[UserJson], paging=True)
@Operation("POST", UserJson, takes=UserInput, status=201)
@api_view(["GET", "POST"])
def users(request: Request) -> Response:
    """Lists the accounts, or makes one and gives the link that sets its password."""
    require_site_admin(caller(request))
    if request.method == "GET":
        return paged(request, User.objects.all(), _show)
    user = account_changes.invite(actor=caller(request), **UserInput.read(request.data))
    return Response(_show(user) | {"password_link": request.build_absolute_uri(password_path(user))}, 201)


@Operation("POST", PasswordLink)
@api_view(["POST"])
def password_link(request: Request, user_id: int) -> Response:
    """Makes a new link that sets an account's password."""
    require_site_admin(caller(request))
    path = account_changes.reset_path(get_object_or_404(User, pk=user_id), caller(request))
    return Response({"password_link": request.build_absolute_uri(path)})


class UserChange(Input):
    active = serializers.BooleanField(default=None, allow_null=True)
    admin = serializers.BooleanField(default=None, allow_null=True)


@Operation("PATCH", UserJson, takes=UserChange)
@api_view(["PATCH"])
def user(request: Request, user_id: int) -> Response:
    """Changes an account.

    A deactivated person keeps their work, and loses their tokens and the tasks that they hold."""
    require_site_admin(caller(request))
    found = get_object_or_404(User, pk=user_id)
    account_changes.change_account(found, actor=caller(request), **UserChange.read(request.data))
    return Response(_show(found))


class TokenInput(Input):
    name = serializers.CharField(max_length=100, default="", allow_blank=True)
    project = serializers.IntegerField(source="project_id", default=None, allow_null=True)
    read_only = serializers.BooleanField(default=False)  # type: ignore[assignment]  # the metaclass takes it away


def _show_token(token: Token) -> dict[str, object]:
    return {"id": token.pk, "name": token.name, "project": token.project_id, "read_only": token.read_only}


@Operation("GET", ListOf[TokenJson], paging=True)
@Operation("POST", TokenJson, takes=TokenInput, status=201)
@api_view(["GET", "POST"])
def tokens(request: Request) -> Response:
    """Your own tokens. A new one's secret is in `token`, this once."""
    user = caller(request)
    if request.method == "GET":
        return paged(request, user.tokens.all(), _show_token)
    secret = account_changes.issue_token(user, actor=user, **TokenInput.read(request.data))
    return Response(_show_token(user.tokens.get(digest=token_digest(secret))) | {"token": secret}, 201)


@Operation("DELETE")
@api_view(["DELETE"])
def token(request: Request, token_id: int) -> Response:
    """Revokes one of your tokens."""
    account_changes.revoke_token(get_object_or_404(caller(request).tokens, pk=token_id))
    return Response(status=204)
