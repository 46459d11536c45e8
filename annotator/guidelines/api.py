from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.corpus.selectors import visible
from annotator.guidelines import selectors, services
from annotator.guidelines.inputs import GuidelineInput, HardCaseInput, SeenInput
from annotator.guidelines.outputs import GuidelineJson, GuidelineVersion, HardCaseJson
from annotator.projects.access import member_for
from annotator.web.rest import ListOf, Operation, paged
from annotator.workflow.tasks.qualification import open_hard_cases


@Operation("GET", GuidelineJson)
@Operation("POST", GuidelineJson, takes=GuidelineInput, status=201)
@api_view(["GET", "POST"])
def guideline(request: Request, project_id: int) -> Response:
    """Gives the current guideline, what is new in it for the caller, and the hard cases. POST publishes a version."""
    member = member_for(caller(request), project_id, "label")
    if request.method == "POST":
        services.publish(member, **GuidelineInput.read(request.data))
    found = selectors.current(member.project)
    shown = {
        "version": found.version if found else 0,
        "text": found.text if found else "",
        "html": selectors.as_html(found.text) if found else "",
        "changes_html": selectors.unseen_changes(member, found),
        "hard_cases": [selectors.show_hard_case(member.project, case) for case in open_hard_cases(member)],
    }
    return Response(shown, 201 if request.method == "POST" else 200)


@Operation("GET", ListOf[GuidelineVersion], paging=True)
@api_view(["GET"])
def versions(request: Request, project_id: int) -> Response:
    """Every version of the guideline, newest first."""
    rows = member_for(caller(request), project_id, "label").project.guidelines.all()
    return paged(request, rows.values("id", "version", "text", "summary", "created"), dict, "-id")


@Operation("POST", takes=SeenInput)
@api_view(["POST"])
def seen(request: Request, project_id: int) -> Response:
    """Say that the caller has read this version, by default the current one."""
    services.mark_seen(member_for(caller(request), project_id, "label"), **SeenInput.read(request.data))
    return Response(status=204)


@Operation("POST", HardCaseJson, takes=HardCaseInput, status=201)
@api_view(["POST"])
def hard_cases(request: Request, project_id: int) -> Response:
    """Make an adjudicated document a hard case."""
    member = member_for(caller(request), project_id, "lead")
    data = HardCaseInput.read(request.data)
    document = get_object_or_404(visible(member.project), pk=data["document"])
    case = services.add_hard_case(member, document, note=data["note"])
    return Response(selectors.show_hard_case(member.project, case), 201)


@Operation("DELETE")
@api_view(["DELETE"])
def hard_case(request: Request, project_id: int, case_id: int) -> Response:
    """Removes a hard case."""
    member = member_for(caller(request), project_id, "lead")
    services.remove_hard_case(member, get_object_or_404(member.project.hard_cases, pk=case_id))
    return Response(status=204)
