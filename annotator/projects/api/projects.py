from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.accounts.permissions import require_site_admin
from annotator.accounts.services import user_named
from annotator.actions.membership import dismiss, set_role
from annotator.actions.project_copy import copy_project
from annotator.actions.project_deletion import delete_project
from annotator.actions.project_settings import reconfigure
from annotator.projects import services
from annotator.projects.access import member_for, memberships, require
from annotator.projects.models import Member, Project
from annotator.projects.outputs import (
    MemberJson,
    ProjectJson,
    show_member,
    show_project,
)
from annotator.projects.schema import TEMPLATES
from annotator.web.rest import Input, ListOf, Operation, listed


class NameInput(Input):
    name = serializers.CharField()


class _ProjectFields(NameInput):
    description = serializers.CharField(required=False, allow_blank=True)
    settings = serializers.DictField(required=False)


class ProjectChange(_ProjectFields):
    mode = serializers.ChoiceField(Project.Mode.values, required=False)
    archived = serializers.BooleanField(required=False)


class ProjectInput(_ProjectFields):
    mode = serializers.ChoiceField(Project.Mode.values, default="solo")
    labels = serializers.ListField(child=serializers.CharField(), default=list)
    template = serializers.ChoiceField(list(TEMPLATES), required=False)


class ProjectRemoval(Input):
    confirm = serializers.CharField(default="", allow_blank=True, help_text="The project's name.")


class MemberInput(Input):
    username = serializers.CharField()
    role = serializers.ChoiceField(
        Member.Role.values,
        required=False,
        help_text="Without it, a newcomer is an annotator, and a member stays as they are.",
    )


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
@Operation("DELETE", takes=ProjectRemoval)
@api_view(["GET", "PATCH", "DELETE"])
def project(request: Request, project_id: int) -> Response:
    """Gives a project, changes it, or deletes it for good. Its mode, its archiving and its deletion are an admin's."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "DELETE":
        delete_project(member, **ProjectRemoval.read(request.query_params.dict() or request.data))
        return Response(status=204)
    if request.method == "PATCH":
        require(member, "lead")
        reconfigure(member, **ProjectChange.read(request.data, partial=True))
    return Response(show_project(member))


@Operation("POST", ProjectJson, takes=NameInput, status=201)
@api_view(["POST"])
def copy(request: Request, project_id: int) -> Response:
    """Makes a project with this one's settings, labels, rules and guideline, and none of its data or members."""
    member = member_for(caller(request), project_id, "admin")
    require_site_admin(member.user)
    made = copy_project(member, **NameInput.read(request.data))
    return Response(show_project(member_for(member.user, made.pk, "admin")), 201)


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
    user = user_named(data["username"])
    had = member.project.members.filter(user=user).values_list("role", flat=True).first()
    added = set_role(member, user, data.get("role") or had or Member.Role.ANNOTATOR)
    return Response(show_member(added), 201)


@Operation("DELETE")
@api_view(["DELETE"])
def member(request: Request, project_id: int, member_id: int) -> Response:
    """Removes a member; their work stays."""
    dismiss(member_for(caller(request), project_id, "admin"), member_id)
    return Response(status=204)
