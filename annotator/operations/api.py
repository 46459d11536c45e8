from django.http import HttpResponse
from rest_framework.decorators import api_view, renderer_classes
from rest_framework.renderers import JSONRenderer
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.permissions import require_site_admin
from annotator.operations import audit_log
from annotator.operations.metrics import exposition
from annotator.operations.outputs import AuditEntryJson, SiteStatus
from annotator.operations.status import site_status
from annotator.web.rest import ListOf, Operation, paged


class _Text(JSONRenderer):
    """So that a scraper may ask for nothing but text."""

    media_type = "text/plain"


@Operation("GET", SiteStatus)
@api_view(["GET"])
def status(request: Request) -> Response:
    """Gives the state of the queues, the workers and the disk."""
    require_site_admin(caller(request))
    return Response(site_status())


@Operation("GET", bytes)
@api_view(["GET"])
@renderer_classes([JSONRenderer, _Text])
def metrics(request: Request) -> HttpResponse:
    """Gives metrics for Prometheus, with a site admin's token."""
    require_site_admin(caller(request))
    return HttpResponse(exposition(), content_type="text/plain; version=0.0.4; charset=utf-8")


@Operation("GET", ListOf[AuditEntryJson], takes=audit_log.AuditQuery, paging=True)
@api_view(["GET"])
def audit(request: Request, project_id: int | None = None) -> Response:
    """Gives the audit log, latest first."""
    member = audit_log.reader(caller(request), project_id)
    found = audit_log.entries(member, **audit_log.AuditQuery.read(request.query_params.dict()))
    return paged(request, found, audit_log.show_entry, "-id")
