from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.actions.documents import selection_for
from annotator.corpus.search.inputs import SelectionInput
from annotator.exchange.deletion import create_deletion
from annotator.exchange.selection_batches import batch_of
from annotator.jobs.outputs import JobJson
from annotator.jobs.selectors import show_job
from annotator.jobs.services import enqueue
from annotator.projects.access import member_for
from annotator.web.rest import Operation
from annotator.workflow.batches.reports import show_batch
from annotator.workflow.outputs import BatchJson


class DeletionInput(SelectionInput):
    confirm = serializers.IntegerField(
        default=None, help_text="How many documents go. Without it, a 409 says."
    )


@Operation("POST", JobJson, takes=DeletionInput, status=202)
@api_view(["POST"])
def delete(request: Request, project_id: int) -> Response:
    """Starts the job that deletes a selection, with all the work on it."""
    member = member_for(caller(request), project_id, "lead")
    data = DeletionInput.read(request.data)
    return Response(show_job(enqueue(create_deletion(member, selection_for(member, data), **data))), 202)


@Operation("POST", BatchJson, takes=SelectionInput, status=201)
@api_view(["POST"])
def batch(request: Request, project_id: int) -> Response:
    """Makes a batch of the selected documents that are still unlabelled."""
    member = member_for(caller(request), project_id, "lead")
    return Response(
        show_batch(batch_of(member, selection_for(member, SelectionInput.read(request.data)))), 201
    )
