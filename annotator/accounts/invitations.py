"""Showing new password links after a redirect, so that a reload neither withdraws them nor makes others."""

from collections.abc import Sequence

from django.http import HttpRequest, HttpResponse
from django.shortcuts import redirect

from annotator.accounts.models import User
from annotator.accounts.services import link_tokens

_KEY = "invitations"


def redirect_with_links(request: HttpRequest, page: str, paths: Sequence[tuple[User, str]]) -> HttpResponse:
    """Go to a page that shows these people's links."""
    request.session[_KEY] = [(user.pk, path) for user, path in paths]
    return redirect(f"{page}?{_KEY}")


def links_to_show(request: HttpRequest) -> list[tuple[str, str]]:
    """List the names and links that this page was sent to show, but for those that no longer work."""
    paths = dict(request.session.get(_KEY, ())) if _KEY in request.GET else {}
    return [
        (user.username, request.build_absolute_uri(paths[user.pk]))
        for user in User.objects.filter(pk__in=paths).order_by("id")
        if link_tokens.check_token(user, paths[user.pk].split("/")[-2])
    ]
