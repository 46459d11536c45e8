import logging
from collections.abc import Callable

from django.conf import settings
from django.contrib import messages
from django.http import HttpRequest, HttpResponse, JsonResponse
from django.shortcuts import redirect, render
from django.utils.http import url_has_allowed_host_and_scheme
from django.utils.translation import gettext, gettext_noop
from rest_framework.exceptions import ValidationError

from annotator.web.errors import error_body, outage, status_of
from annotator.web.rest import as_refusal
from extraction.errors import Refused

# No inline script or style, and nothing from another host.
POLICY = (
    "default-src 'self'; img-src 'self' data:; base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)

log = logging.getLogger(__name__)


def _error_page(request: HttpRequest, error: Refused, status: int) -> HttpResponse:
    return render(request, "site/error.html", {"error": error_body(error)}, status=status)


class GuardMiddleware:
    """Limits on the way in, the content security policy on the way out, and refusals shown as messages."""

    def __init__(self, get_response: Callable[[HttpRequest], HttpResponse]) -> None:
        self.get_response = get_response

    def __call__(self, request: HttpRequest) -> HttpResponse:
        length = request.META.get("CONTENT_LENGTH") or ""
        if length.isdigit() and int(length) > settings.MAX_UPLOAD:
            message = gettext_noop("An upload may have %(limit)s MB. Split the file.")
            response = self._refuse(
                request, Refused("too_large", message, limit=settings.MAX_UPLOAD // 2**20), 413
            )
        elif "%00" in request.META.get("QUERY_STRING", ""):  # PostgreSQL cannot compare with it
            error = Refused("unstorable_character", gettext_noop("The address holds a NUL character."))
            response = self._refuse(request, error, 400)
        else:
            response = self.get_response(request)
        response.setdefault("Content-Security-Policy", POLICY)
        return response

    @staticmethod
    def _refuse(request: HttpRequest, error: Refused, status: int) -> HttpResponse:
        if request.path_info.startswith("/api/"):
            return JsonResponse(error_body(error), status=status)
        return _error_page(request, error, status)

    def process_exception(self, request: HttpRequest, error: Exception) -> HttpResponse | None:
        """Turn an outage or a refusal into a message."""
        if passing := outage(error):
            log.error("A request met an outage: %s", passing.code, exc_info=error)
            if request.path_info.startswith("/api/"):
                return JsonResponse(error_body(passing), status=503)
            # A page would need the database.
            return HttpResponse(passing.explain(gettext), "text/plain; charset=utf-8", 503)
        if isinstance(error, ValidationError):  # a page's small forms are read by the API's shapes
            error = as_refusal(error)
        if not isinstance(error, Refused):
            return None
        back = request.headers.get("Referer", "")
        if request.method == "POST" and url_has_allowed_host_and_scheme(back, request.get_host()):
            messages.error(request, error.report(gettext))
            return redirect(back)
        return _error_page(request, error, status_of(error))
