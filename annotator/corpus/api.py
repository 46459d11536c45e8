from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.actions.documents import records_for, selection_for
from annotator.corpus.history import browsable, revisions
from annotator.corpus.outputs import DocumentJson, DocumentWithHistory
from annotator.corpus.search.inputs import SearchInput
from annotator.corpus.search.selection import first_ids
from annotator.projects.access import member_for
from annotator.web.rest import ListOf, Operation
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore


@Operation("GET", ListOf[DocumentJson], takes=SearchInput)
@api_view(["GET"])
def documents(request: Request, project_id: int) -> Response:
    """Records, in the order of import. `pk` is the number that routes and `ids` take."""
    member = member_for(caller(request), project_id, "lead")
    project, data = member.project, SearchInput.read(request.query_params)
    require_screened(project)
    limit = min(data["limit"], 1000)
    ids = first_ids(project, selection_for(member, data), after=data["cursor"], count=limit + 1)
    page = records_for(member, ids[:limit])
    more = (
        replace_query_param(request.build_absolute_uri(), "cursor", ids[limit - 1]) if ids[limit:] else None
    )
    return Response({"results": [record | {"pk": pk} for pk, record in page], "next": more})


@Operation("GET", DocumentWithHistory)
@api_view(["GET"])
def document(request: Request, project_id: int, document_id: int) -> Response:
    """Gives a record, with every revision."""
    member = member_for(caller(request), project_id, "lead")
    project = member.project
    require_screened(project)
    found = get_object_or_404(browsable(project), pk=document_id)
    ((pk, record),) = records_for(member, [found.pk])
    history = [] if "withheld" in record else list(revisions(project, found))
    place = {"passage_of": found.parent.key, "offset": found.offset} if found.parent else {}
    return Response(record | place | {"pk": pk, "history": history})


@Operation("POST")
@api_view(["POST"])
def restore_document(request: Request, project_id: int, document_id: int) -> Response:
    """Takes back its exclusion."""
    member = member_for(caller(request), project_id, "lead")
    restore(member, get_object_or_404(browsable(member.project), pk=document_id))
    return Response(status=204)
