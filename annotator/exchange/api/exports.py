import json
from typing import Any

from django.http import FileResponse, Http404, HttpResponseBase, StreamingHttpResponse
from django.shortcuts import get_object_or_404
from django.utils.http import content_disposition_header
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.actions.documents import selection_for
from annotator.corpus.search.inputs import SelectionInput
from annotator.exchange.exports import SCOPES, Export, check_may_download, create_export
from annotator.exchange.models import NumberedSnapshot
from annotator.exchange.outputs import SnapshotDiff, SnapshotJson
from annotator.exchange.snapshots.create import create_snapshot
from annotator.exchange.snapshots.diff import compare
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import recent_jobs, show_job
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for, require
from annotator.projects.models import Member
from annotator.web.files import download
from annotator.web.rest import Input, ListOf, Operation, paged
from extraction.formats import WRITERS
from extraction.formats.losses import describe

_TYPES = {
    "jsonl": "application/x-ndjson; charset=utf-8",
    "csv": "text/csv; charset=utf-8",
    "zip": "application/zip",
    "parquet": "application/vnd.apache.parquet",
    "spacy": "application/octet-stream",
}


class ExportInput(SelectionInput):
    scope = serializers.ChoiceField(SCOPES, default="accepted")
    format = serializers.ChoiceField(list(WRITERS), default="jsonl")
    machine = serializers.BooleanField(default=True, help_text="Whether to include what a machine labelled.")
    entity_text = serializers.BooleanField(default=False, help_text="In JSONL, give each entity its `text`.")


def _chosen(member: Member, given: Any) -> dict[str, Any]:
    data = ExportInput.read(given)
    if data["scope"] == "gold":
        require(member, "admin")
    return {"selection": selection_for(member, data), **data}


@Operation("GET", bytes, takes=ExportInput)
@api_view(["GET"])
def export(request: Request, project_id: int) -> HttpResponseBase:
    """Gives the export's file. The header X-Left-Out counts, as JSON, whatever it does not hold."""
    member = member_for(caller(request), project_id, "lead")
    found = Export(member.project, reader=member, **_chosen(member, request.query_params))
    found.log(member.user)
    kind = _TYPES.get(WRITERS[found.format].extension, "text/plain; charset=utf-8")
    # Headers go first, so a file whose losses have yet to be counted is written out before it is sent.
    response: HttpResponseBase = (
        StreamingHttpResponse(found.pieces(), content_type=kind)
        if found.loses_nothing_more
        else FileResponse(found.as_file(), content_type=kind)
    )
    response["Content-Disposition"] = content_disposition_header(True, found.name) or ""
    response["X-Left-Out"] = json.dumps(describe(found.lost))
    return response


@Operation("POST", JobJson, takes=ExportInput, status=202)
@api_view(["POST"])
def exports(request: Request, project_id: int) -> Response:
    """Starts an export as a job. Its file is at exports/{job_id}/ for a day."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_job(enqueue(create_export(member, **_chosen(member, request.data)))), 202)


@Operation("GET", bytes)
@api_view(["GET"])
def exported(request: Request, project_id: int, job_id: int) -> HttpResponseBase:
    """Gives the file of an export job."""
    member = member_for(caller(request), project_id, "lead")
    job = get_object_or_404(recent_jobs(member), pk=job_id, kind="export")
    if "file" not in job.params or not job.result:
        raise Http404
    check_may_download(member, job)
    return download(job.params["file"], job.result["name"])


class SnapshotInput(Input):
    note = serializers.CharField(default="", allow_blank=True, max_length=1000)
    machine = serializers.BooleanField(default=True, help_text="Whether to include what a machine labelled.")


def _show(snapshot: NumberedSnapshot) -> dict[str, Any]:
    return {name: getattr(snapshot, name) for name in SnapshotJson.__annotations__}


def _numbered(request: Request, project_id: int, number: int) -> NumberedSnapshot:
    return get_object_or_404(
        member_for(caller(request), project_id, "lead").project.numbered_snapshots, number=number
    )


@Operation("GET", ListOf[SnapshotJson], paging=True)
@Operation("POST", JobJson, takes=SnapshotInput, status=202)
@api_view(["GET", "POST"])
def snapshots(request: Request, project_id: int) -> Response:
    """POST freezes the accepted work under the next number; GET lists the snapshots."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return paged(request, member.project.numbered_snapshots.all(), _show)
    return Response(show_job(enqueue(create_snapshot(member, **SnapshotInput.read(request.data)))), 202)


@Operation("GET", SnapshotJson)
@api_view(["GET"])
def snapshot(request: Request, project_id: int, number: int) -> Response:
    """Gives a snapshot with its data card."""
    return Response(_show(_numbered(request, project_id, number)))


@Operation("GET", bytes)
@api_view(["GET"])
def snapshot_file(request: Request, project_id: int, number: int) -> HttpResponseBase:
    """Gives a snapshot's ZIP."""
    found = _numbered(request, project_id, number)
    return download(found.file, f"{found.card['project']}-snapshot-{number}.zip")


@Operation("GET", SnapshotDiff)
@api_view(["GET"])
def comparison(request: Request, project_id: int, number: int, other: int) -> Response:
    """Says what changed from the first snapshot to the other."""
    return Response(compare(_numbered(request, project_id, number), _numbered(request, project_id, other)))
