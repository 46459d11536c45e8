from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.models import User
from annotator.accounts.services import add_user, password_path
from annotator.accounts.views import require_site_admin
from annotator.web.api import Input, paged


class UserInput(Input):
    username = serializers.CharField()
    admin = serializers.BooleanField(default=False)


def _show(user: User) -> dict[str, object]:
    return {"id": user.pk, "username": user.username, "admin": user.is_superuser, "active": user.is_active}


@api_view(["GET", "POST"])
def users(request: Request) -> Response:
    require_site_admin(caller(request))
    if request.method == "GET":
        return paged(request, User.objects.all(), _show)
    user = add_user(**UserInput.read(request.data))
    return Response(_show(user) | {"password_link": request.build_absolute_uri(password_path(user))}, 201)
