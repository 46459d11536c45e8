"""An archived project is only read. Every view finds its project through `member_for`, which asks here."""

import re
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

from django.http import HttpRequest, HttpResponse
from django.utils.translation import gettext_noop as _

from annotator.projects.models import Project
from annotator.web.errors import Conflict

# The routes that stay open, whatever their method: they take data out, manage the project as a whole, or say
# who may read it. A new route is closed by default.
_STILL_OPEN = re.compile(
    r"project_id>/($|(archive|copy|delete|exports?|predict|members|webhooks|guideline/seen)/)"
    r"|^(api/v1/)?(account|tokens|jobs)/"
)
_is_a_change = ContextVar("is_a_change", default=False)


def refuse_if_archived(project: Project) -> None:
    """Refuse a change to an archived project."""
    if project.archived:
        raise Conflict("archived", _("This project is archived. An admin can reopen it under Settings."))


def check_request(project: Project) -> None:
    """Refuse the request that is being served, if it would change an archived project."""
    if _is_a_change.get():
        refuse_if_archived(project)


class ArchiveMiddleware:
    """Notes whether a request is one that an archived project refuses."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        try:
            return self.get_response(request)
        finally:
            _is_a_change.set(False)

    def process_view(self, request: HttpRequest, *view: Any) -> None:
        """Look at the request, now that its route is known."""
        route = request.resolver_match.route if request.resolver_match else ""
        _is_a_change.set(request.method not in ("GET", "HEAD", "OPTIONS") and not _STILL_OPEN.search(route))
