from typing import Any

from django.core.files.base import ContentFile
from django.shortcuts import get_object_or_404
from django.utils.translation import gettext_noop as _
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.corpus.models import Import
from annotator.exchange.imports.options import MIN_PASSAGE, SPLITS, USES, ImportOptions, read_label_names
from annotator.exchange.imports.pipeline import create_import, imports_of, keep_upload
from annotator.exchange.imports.preview import preview_of
from annotator.exchange.imports.undo import undo_import
from annotator.exchange.models import Upload
from annotator.exchange.outputs import ImportJson, PreviewJson
from annotator.exchange.selection_batches import spot_check
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for, require
from annotator.projects.models import Member
from annotator.web.errors import error_body
from annotator.web.rest import Input, ListOf, Operation, paged
from annotator.workflow.batches.reports import show_batch
from annotator.workflow.outputs import BatchJson
from extraction import exact_json
from extraction.errors import Refused
from extraction.formats import FORMATS
from extraction.records import MAX_TEXT, dump_record


class ImportInput(Input):
    file = serializers.FileField(required=False)
    records = serializers.ListField(required=False, help_text="In a JSON body, in place of `file`.")
    upload = serializers.IntegerField(
        required=False, max_value=2**62, help_text="From a preview, in place of `file`."
    )
    split = serializers.ChoiceField(SPLITS, default="pool")
    format = serializers.ChoiceField(list(FORMATS), default="", allow_blank=True)
    encoding = serializers.CharField(default="", allow_blank=True, max_length=40)
    labels = serializers.JSONField(
        default=dict, help_text='Other names for the file\'s labels: {"PER": "人名", "MISC": null}'
    )
    skip_bad = serializers.BooleanField(default=False)
    trust_anyway = serializers.BooleanField(
        default=False, help_text="Trust the labels even if the file seems to have been misread."
    )
    column = serializers.CharField(default="", allow_blank=True)
    id_column = serializers.CharField(default="", allow_blank=True)
    category_column = serializers.CharField(default="", allow_blank=True)
    header_row = serializers.IntegerField(default=0, min_value=0, max_value=2**20)
    headerless = serializers.BooleanField(default=False)
    whole = serializers.BooleanField(default=False)
    code_points = serializers.BooleanField(default=False)
    ends_included = serializers.BooleanField(default=False)
    tag_columns = serializers.CharField(default="", allow_blank=True, max_length=200)
    mapping = serializers.CharField(
        default="", allow_blank=True, max_length=1000, help_text="Such as `text=body; ends=included`."
    )
    tags = serializers.CharField(default="", allow_blank=True)
    clean = serializers.BooleanField(default=False)
    mask = serializers.BooleanField(default=False)
    names = serializers.ListField(child=serializers.CharField(), default=list)
    passages = serializers.IntegerField(required=False, min_value=MIN_PASSAGE, max_value=MAX_TEXT)

    def get_fields(self) -> dict[str, Any]:
        return super().get_fields() | {
            "as": serializers.ChoiceField(USES, default="suggestions", source="use")
        }


def _read(request: Request, member: Member) -> tuple[Upload, dict[str, Any]]:
    bare = isinstance(request.data, list)  # the records alone, with any options in the address
    data = ImportInput.read(request.query_params.dict() | {"records": request.data} if bare else request.data)
    if data["split"] == "gold":
        require(member, "admin")
    data["labels"] = read_label_names(data["labels"])
    file, upload = data.pop("file", None), data.pop("upload", None)
    if (records := data.pop("records", None)) and file is None:
        content = b"[" + b",\n".join(map(exact_json.dumps, records)) + b"]"
        file, data["encoding"] = ContentFile(content, "records.json"), "utf-8"
    if (file is None) == (upload is None):
        raise Refused(
            "required", _("Send one of these: a file, the upload number from its preview, or records.")
        ).at(field="file")
    if file is not None:
        return keep_upload(member.project, member.user, file), data
    return get_object_or_404(member.project.uploads, pk=upload, creator=member.user), data


def _show(origin: Import) -> dict[str, Any]:
    return {"id": origin.pk, "name": origin.name, "job": origin.job_id, "created": origin.created}


@Operation("GET", ListOf[ImportJson], paging=True)
@Operation("POST", JobJson, takes=ImportInput, status=202)
@api_view(["GET", "POST"])
def imports(request: Request, project_id: int) -> Response:
    """POST starts an import; GET lists those that are done."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return paged(request, imports_of(member), _show, "-id")
    upload, options = _read(request, member)
    return Response(
        show_job(enqueue(create_import(project=member.project, creator=member.user, file=upload, **options))),
        202,
    )


@Operation("POST", PreviewJson, takes=ImportInput)
@api_view(["POST"])
def preview(request: Request, project_id: int) -> Response:
    """What an import with these options would do, from the start of the file. It changes nothing."""
    member = member_for(caller(request), project_id, "lead")
    upload, options = _read(request, member)
    found = preview_of(member.project, upload, ImportOptions(**options))
    shown = {name: found.seen.get(name) for name in ("format", "encoding", "column", "columns", "mapping")}
    shown |= {name: getattr(found, name) for name in ("documents", "known", "complete", "labels", "notes")}
    return Response(
        shown
        | {
            "upload": upload.pk,
            "records": [dump_record(example) for example in found.examples],
            "bad_lines": [error_body(error) for error in found.bad.listed],
            "questions": [error_body(question) for question in found.questions],
            "error": found.error and error_body(found.error),
        }
    )


@Operation("DELETE")
@api_view(["DELETE"])
def undo(request: Request, project_id: int, import_id: int) -> Response:
    """Undo an import that nobody has worked on."""
    member = member_for(caller(request), project_id, "lead")
    undo_import(member, get_object_or_404(imports_of(member), pk=import_id))
    return Response(status=204)


@Operation("POST", BatchJson, status=201)
@api_view(["POST"])
def check(request: Request, project_id: int, import_id: int) -> Response:
    """Put the labels that were imported as trusted through a spot check."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_batch(spot_check(member, get_object_or_404(imports_of(member), pk=import_id))), 201)
