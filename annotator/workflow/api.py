from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.projects.access import member_for
from annotator.web.api import Input, paged
from annotator.workflow import transitions
from annotator.workflow.batches import MAX_SIZE, create_batch
from annotator.workflow.reports import agreement_report, show_batch
from annotator.workflow.staffing import missing_people


class BatchInput(Input):
    size = serializers.IntegerField(min_value=1, max_value=MAX_SIZE, default=200)
    kind = serializers.ChoiceField(["regular", "pilot", "gold"], default="regular")


@api_view(["GET", "POST"])
def batches(request: Request, project_id: int) -> Response:
    member = member_for(caller(request), project_id, "lead")
    if request.method == "GET":
        return paged(request, member.project.batches.prefetch_related("verdicts"), show_batch)
    return Response(show_batch(create_batch(member, **BatchInput.read(request.data))), 201)


@api_view(["GET"])
def batch(request: Request, project_id: int, batch_id: int) -> Response:
    found = get_object_or_404(member_for(caller(request), project_id, "lead").project.batches, pk=batch_id)
    return Response(show_batch(found) | {"needs": missing_people(found)})


@api_view(["POST"])
def cancel_batch(request: Request, project_id: int, batch_id: int) -> Response:
    member = member_for(caller(request), project_id, "lead")
    return Response(
        show_batch(transitions.cancel(get_object_or_404(member.project.batches, pk=batch_id), member=member))
    )


@api_view(["GET"])
def agreement(request: Request, project_id: int) -> Response:
    return Response(agreement_report(member_for(caller(request), project_id, "lead").project))
