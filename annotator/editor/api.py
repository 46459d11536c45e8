from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.projects.access import member_for
from annotator.workflow import submitting
from annotator.workflow.queue import has_work, next_task, why_empty


@api_view(["POST"])
def next_(request: Request, project_id: int) -> Response:
    start = next_task(member_for(caller(request), project_id, "label"))
    return Response(start.to_json()) if start else Response(status=204)


@api_view(["POST"])
def submit(request: Request, task_id: int) -> Response:
    member, turn = submitting.turn_for(caller(request), task_id)
    submitting.submit(member, turn, request.data)
    start = next_task(member)
    return Response({"next": start and start.to_json()})


@api_view(["GET"])
def queue(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "label")
    return Response({"empty": None if has_work(member) else vars(why_empty(member))})
