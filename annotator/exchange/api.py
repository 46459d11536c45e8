from typing import Any

from django.http import HttpResponseBase, StreamingHttpResponse
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.exchange import exporting
from annotator.exchange.importing import SPLITS, USES, create_import
from annotator.jobs.selectors import show_job
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for, require
from annotator.web.api import Input
from extraction.formats import FORMATS, WRITERS


class ImportInput(Input):
    file = serializers.FileField()
    split = serializers.ChoiceField(SPLITS, default="pool")
    format = serializers.ChoiceField(list(FORMATS), default="", allow_blank=True)
    encoding = serializers.CharField(default="", allow_blank=True)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            "as": serializers.ChoiceField(USES, default="suggestions", source="use")
        }


class ExportInput(Input):
    scope = serializers.ChoiceField(exporting.SCOPES, default="accepted")
    format = serializers.ChoiceField(list(WRITERS), default="jsonl")


@api_view(["POST"])
def imports(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "lead")
    data = ImportInput.read(request.data)
    if data["split"] == "gold":
        require(member, "admin")
    return Response(
        show_job(enqueue(create_import(project=member.project, creator=member.user, **data))), 202
    )


@api_view(["GET"])
def export(request: Request, project_id: int) -> HttpResponseBase:
    member = member_for(caller(request), project_id, "lead")
    data = ExportInput.read(request.query_params)
    if data["scope"] == "gold":
        require(member, "admin")
    name = f"{' '.join(member.project.name.split())}-{data['scope']}.{WRITERS[data['format']].extension}"
    return StreamingHttpResponse(
        exporting.export(project=member.project, actor=member.user, **data),
        content_type="application/x-ndjson; charset=utf-8",
        headers={"Content-Disposition": content_disposition_header(True, name) or ""},
    )
