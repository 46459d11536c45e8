from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.autolabel import services
from annotator.autolabel.inputs import AutoLabelInput, HardestInput, PlanInput, RoundsInput
from annotator.autolabel.models import Rounds
from annotator.autolabel.outputs import RoundsJson
from annotator.autolabel.rounds import start_rounds, stop_rounds
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.projects.access import member_for
from annotator.web.errors import error_body
from annotator.web.rest import Operation
from annotator.workflow.batches import lead_actions
from annotator.workflow.batches.reports import show_batch
from annotator.workflow.outputs import BatchJson
from extraction.errors import Refused


@Operation("POST", JobJson, takes=AutoLabelInput, status=202)
@api_view(["POST"])
def auto_label(request: Request, project_id: int) -> Response:
    """Starts the job that makes a machine batch of a selection's surest documents, if one is likely to pass."""
    member = member_for(caller(request), project_id, "lead")
    return Response(
        show_job(services.start_job(member, "auto-label", AutoLabelInput.read(request.data))), 202
    )


@Operation("POST", JobJson, takes=PlanInput, status=202)
@api_view(["POST"])
def plan(request: Request, project_id: int) -> Response:
    """Starts the job that says what a machine batch could take at each error bar."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_job(services.start_job(member, "auto-plan", PlanInput.read(request.data))), 202)


@Operation("POST", BatchJson, takes=HardestInput, status=201)
@api_view(["POST"])
def hardest(request: Request, project_id: int) -> Response:
    """Makes a batch for people, of the documents in which a machine expects the most errors."""
    member = member_for(caller(request), project_id, "lead")
    return Response(show_batch(services.hardest(member, **HardestInput.read(request.data))), 201)


@Operation("GET", RoundsJson)
@Operation("PUT", RoundsJson, takes=RoundsInput)
@Operation("DELETE")
@api_view(["GET", "PUT", "DELETE"])
def rounds(request: Request, project_id: int) -> Response:
    """Says whether the project runs in rounds of labelling, retraining and machine batches; or starts or stops that."""
    member = member_for(caller(request), project_id, "lead")
    if request.method == "DELETE":
        stop_rounds(member)
        return Response(status=204)
    if request.method == "PUT":
        start_rounds(member, **RoundsInput.read(request.data))
    if (row := Rounds.objects.filter(project=member.project).first()) is None:
        return Response({"running": False, "max_error": None, "size": None, "problem": None})
    problem = error_body(Refused.from_json(row.problem)) if row.problem else None
    return Response(
        {"running": row.running, "max_error": row.max_error, "size": row.size, "problem": problem}
    )


@Operation("POST", BatchJson)
@api_view(["POST"])
def withdraw(request: Request, project_id: int, batch_id: int) -> Response:
    """Takes back an accepted machine batch: its documents return to the pool, and its checked sample stays."""
    member = member_for(caller(request), project_id, "lead")
    batch = get_object_or_404(member.project.batches, pk=batch_id)
    return Response(show_batch(lead_actions.withdraw_machine_batch(batch, member=member)))
