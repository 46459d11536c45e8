from django.http import HttpResponse
from rest_framework.decorators import api_view, renderer_classes
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.views import require_site_admin
from annotator.operations import audit_log
from annotator.operations.metrics import exposition
from annotator.operations.status import site_status
from annotator.web.api import declare, paged

_QUEUE = {"name": "default", "workers": 1, "running": 0, "queued": 0, "wait_seconds": 0}


class _Text(JSONRenderer):
    """So that a scraper may ask for nothing but text."""

    media_type = "text/plain"


@declare(gives={"tick": True, "queues": [_QUEUE], "workers": [], "disk": {"total": 1, "free": 1}})
@api_view(["GET"])
def status(request: Request) -> Response:
    require_site_admin(caller(request))
    return Response(site_status())


@declare(gives=bytes)
@api_view(["GET"])
@renderer_classes([JSONRenderer, _Text])
def metrics(request: Request) -> HttpResponse:
    """For Prometheus, with a site admin's token."""
    require_site_admin(caller(request))
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


@declare(takes=audit_log.AuditQuery, gives=[{"id": 1, "action": "member.set", "actor": None, "details": {}}])
@api_view(["GET"])
def audit(request: Request, project_id: int | None = None) -> Response:
    """The audit log, latest first."""
    member = audit_log.reader(caller(request), project_id)
    found = audit_log.entries(member, **audit_log.AuditQuery.read(request.query_params.dict()))
    return paged(request, found, audit_log.show_entry, "-id")
