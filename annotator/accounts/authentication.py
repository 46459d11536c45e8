from typing import Any, cast

from django.apps import apps
from django.utils.translation import gettext as _
from rest_framework.authentication import TokenAuthentication
from rest_framework.exceptions import AuthenticationFailed, PermissionDenied
from rest_framework.permissions import SAFE_METHODS, BasePermission
from rest_framework.request import Request

from annotator.accounts.models import Token, User
from annotator.accounts.services import token_digest


class BearerAuthentication(TokenAuthentication):
    keyword = "Bearer"

    def authenticate_credentials(self, key: str) -> tuple[Any, Any]:
        """Find the token's active user."""
        try:
            token = Token.objects.select_related("user").get(digest=token_digest(key), user__is_active=True)
        except Token.DoesNotExist:
            raise AuthenticationFailed(
                _("This token is not valid. Make a new one on your account page.")
            ) from None
        return token.user, token


# Routes that are not under projects/{id}/ name their project through one of these.
_OWNERS = {"task_id": "workflow.Task", "job_id": "jobs.Job", "batch_id": "workflow.Batch"}


def _is_about(project_id: int, route: dict[str, Any]) -> bool:
    """A route that names no project is closed to a token for one, so a new route is safe by default."""
    if "project_id" in route:
        return bool(route["project_id"] == project_id)
    return any(
        apps.get_model(model).objects.filter(pk=route[name], project=project_id).exists()
        for name, model in _OWNERS.items()
        if name in route
    )


def _only_reads(request: Request, view: Any) -> bool:
    """A view that is a POST only because its input is long says so, and refuses such a token's writes itself."""
    return request.method in SAFE_METHODS or getattr(view, "checks_read_only", False)


class WithinTokenLimits(BasePermission):
    def has_permission(self, request: Request, view: Any) -> bool:
        """Refuse what lies outside a token's project, and any change by a read-only token."""
        if isinstance(token := request.auth, Token):
            if token.read_only and not _only_reads(request, view):
                raise PermissionDenied(_("This token may only read. Make another on your account page."))
            if token.project_id is not None and not _is_about(token.project_id, view.kwargs):
                raise PermissionDenied(
                    _("This token is limited to project %(id)s.") % {"id": token.project_id}
                )
        return True


def caller(request: Request) -> User:
    """Give the request's user. Every API view requires a user; this tells the type checker."""
    return cast(User, request.user)
