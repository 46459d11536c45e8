"""The API of labels, attributes, code lists and the schema."""

from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.corpus.label_use import delete_label
from annotator.projects import schema
from annotator.projects.access import label_for, member_for, require
from annotator.projects.codes import upload_codes
from annotator.projects.label_changes import add_label, save_label
from annotator.projects.label_inputs import (
    CodeListInput,
    LabelChange,
    LabelInput,
    LabelRemoval,
    SchemaInput,
    SharedAttributeInput,
)
from annotator.projects.label_outputs import CodeListJson, LabelJson, SchemaJson, show_label
from annotator.projects.labels import label_set
from annotator.projects.shared_attributes import save_attribute
from annotator.web.rest import ListOf, Operation, listed


@Operation("GET", ListOf[LabelJson])
@Operation("POST", LabelJson, takes=LabelInput, status=201)
@api_view(["GET", "POST"])
def labels(request: Request, project_id: int) -> Response:
    """Lists the labels, or adds one."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "GET":
        known = label_set(member.project)
        return listed([show_label(each, known) for each in known.active])
    require(member, "lead")
    return Response(show_label(add_label(project=member.project, **LabelInput.read(request.data))), 201)


@Operation("PATCH", LabelJson, takes=LabelChange)
@Operation("DELETE", takes=LabelRemoval)
@api_view(["PATCH", "DELETE"])
def label(request: Request, project_id: int, label_id: int) -> Response:
    """Changes a label, or deletes or merges it."""
    member, found = label_for(caller(request), project_id, label_id)
    if request.method == "PATCH":
        return Response(show_label(save_label(found, **LabelChange.read(request.data, partial=True))))
    data = LabelRemoval.read(request.query_params.dict() or request.data)
    heir = get_object_or_404(member.project.labels, pk=data["merge_into"]) if "merge_into" in data else None
    delete_label(found, actor=member.user, confirm=data["confirm"], merge_into=heir)
    return Response(status=204)


@Operation("POST", SchemaJson, takes=SharedAttributeInput)
@api_view(["POST"])
def attributes(request: Request, project_id: int) -> Response:
    """Gives one attribute to several labels, in place of any that they have under its name."""
    project = member_for(caller(request), project_id, "lead").project
    save_attribute(project, **SharedAttributeInput.read(request.data))
    return Response(schema.dump(project))


@Operation("GET", ListOf[CodeListJson])
@Operation("POST", CodeListJson, takes=CodeListInput, status=201)
@api_view(["GET", "POST"])
def code_lists(request: Request, project_id: int) -> Response:
    """Lists the code attributes' lists, or replaces one by a file."""
    project = member_for(caller(request), project_id, "lead").project
    if request.method == "GET":
        return listed(list(project.code_lists.order_by("attribute").values("attribute", "size")))
    made = upload_codes(project, **CodeListInput.read(request.data))
    return Response({"attribute": made.attribute, "size": made.size}, 201)


@Operation("GET", SchemaJson)
@Operation("PUT", SchemaJson, takes=SchemaInput)
@api_view(["GET", "PUT"])
def project_schema(request: Request, project_id: int) -> Response:
    """Gives the labels as one object, or takes them from one. Labels that it does not list stay as they are."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "PUT":
        schema.load(require(member, "lead").project, request.data, member.user)
    return Response(schema.dump(member.project))
