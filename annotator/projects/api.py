from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import user_named
from annotator.actions.membership import dismiss, set_role
from annotator.actions.project_settings import reconfigure
from annotator.corpus.label_use import delete_label
from annotator.projects import services
from annotator.projects.access import label_for, member_for, memberships, require
from annotator.projects.labels import add_label, label_set, save_label
from annotator.projects.models import Label, Member, Project
from annotator.projects.outputs import (
    LabelJson,
    MemberJson,
    ProjectJson,
    show_label,
    show_member,
    show_project,
)
from annotator.web.rest import Input, ListOf, Operation, listed


class ProjectChange(Input):
    name = serializers.CharField()
    description = serializers.CharField(required=False, allow_blank=True)
    settings = serializers.DictField(required=False)


class ProjectInput(ProjectChange):
    mode = serializers.ChoiceField(Project.Mode.values, default="solo")
    labels = serializers.ListField(child=serializers.CharField(), default=list)


class MemberInput(Input):
    username = serializers.CharField()
    role = serializers.ChoiceField(Member.Role.values, default="annotator")


class AttributeInput(Input):
    name = serializers.CharField()
    choices = serializers.ListField(child=serializers.CharField())
    default = serializers.CharField(required=False, allow_blank=True)
    key = serializers.CharField(required=False, allow_blank=True)


class LabelChange(Input):
    name = serializers.CharField()
    key = serializers.CharField(required=False, allow_blank=True)
    color = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)
    group = serializers.CharField(required=False, allow_blank=True)
    examples = serializers.CharField(required=False, allow_blank=True)
    attributes = serializers.ListField(child=AttributeInput(), required=False)
    heads = serializers.ListField(child=serializers.CharField(), required=False)
    tails = serializers.ListField(child=serializers.CharField(), required=False)


class LabelInput(LabelChange):
    kind = serializers.ChoiceField(Label.Kind.values, default="entity")


class LabelRemoval(Input):
    confirm = serializers.BooleanField(default=False)
    merge_into = serializers.IntegerField(required=False)


@Operation("GET", ListOf[ProjectJson])
@Operation("POST", ProjectJson, takes=ProjectInput, status=201)
@api_view(["GET", "POST"])
def projects(request: Request) -> Response:
    """Lists your projects, or makes one."""
    user = caller(request)
    if request.method == "GET":
        return listed([show_project(member) for member in memberships(user)])
    require_site_admin(user)
    created = services.create_project(creator=user, **ProjectInput.read(request.data))
    return Response(show_project(member_for(user, created.pk, "admin")), 201)


@Operation("GET", ProjectJson)
@Operation("PATCH", ProjectJson, takes=ProjectChange)
@api_view(["GET", "PATCH"])
def project(request: Request, project_id: int) -> Response:
    """Gives a project, or changes its name, description or settings."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "PATCH":
        require(member, "lead")
        reconfigure(member, **ProjectChange.read(request.data, partial=True))
    return Response(show_project(member))


@Operation("GET", ListOf[MemberJson])
@Operation("POST", MemberJson, takes=MemberInput, status=201)
@api_view(["GET", "POST"])
def members(request: Request, project_id: int) -> Response:
    """Lists the members, or adds one or changes their role."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return listed(
            [show_member(each) for each in member.project.members.select_related("user").order_by("id")]
        )
    require(member, "admin")
    data = MemberInput.read(request.data)
    added = set_role(member, user_named(data["username"]), data["role"])
    return Response(show_member(added), 201)


@Operation("DELETE")
@api_view(["DELETE"])
def member(request: Request, project_id: int, member_id: int) -> Response:
    """Removes a member; their work stays."""
    dismiss(member_for(caller(request), project_id, "admin"), member_id)
    return Response(status=204)


@Operation("GET", ListOf[LabelJson])
@Operation("POST", LabelJson, takes=LabelInput, status=201)
@api_view(["GET", "POST"])
def labels(request: Request, project_id: int) -> Response:
    """Lists the labels, or adds one."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "GET":
        known = label_set(member.project)
        return listed([show_label(each, known) for each in known.entities + known.relations])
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
