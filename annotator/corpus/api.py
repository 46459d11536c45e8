from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.actions import selections
from annotator.actions.documents import records_for, selection_for
from annotator.corpus.history import browsable, revisions
from annotator.corpus.outputs import DocumentList, DocumentWithHistory, Queued
from annotator.corpus.search.inputs import SearchInput, SelectionInput
from annotator.corpus.search.listing import count_matches, sorted_ids
from annotator.corpus.search.selection import first_ids
from annotator.projects.access import member_for
from annotator.web.rest import Operation, listed
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore


@Operation("GET", DocumentList, takes=SearchInput)
@api_view(["GET"])
def documents(request: Request, project_id: int) -> Response:
    """Records, in the order of import unless sorted. `pk` is the number that routes and `ids` take."""
    member = member_for(caller(request), project_id, "lead")
    project, data = member.project, SearchInput.read(request.query_params)
    require_screened(project)
    selection, limit, cursor = selection_for(member, data), min(data["limit"], 1000), data["cursor"]
    if data["sort"]:
        ids = sorted_ids(project, selection, data["sort"], offset=cursor, count=limit + 1)
    else:
        ids = first_ids(project, selection, after=cursor, count=limit + 1)
    reply = listed([record | {"pk": pk} for pk, record in records_for(member, ids[:limit])])
    if ids[limit:]:
        following = cursor + limit if data["sort"] else ids[limit - 1]
        reply.data["next"] = replace_query_param(request.build_absolute_uri(), "cursor", following)
    if data["count"]:
        matches = count_matches(project, selection)
        reply.data |= {"count": matches.count, "count_is_exact": matches.exact}
    return reply


@Operation("POST", Queued, takes=SelectionInput)
@api_view(["POST"])
def label_next(request: Request, project_id: int) -> Response:
    """Puts a selection's unlabelled documents, up to 2,000, at the head of the queue."""
    member = member_for(caller(request), project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.data))
    return Response({"documents": selections.label_next(member, selection)})


@Operation("POST", Queued, takes=SelectionInput)
@api_view(["POST"])
def review(request: Request, project_id: int) -> Response:
    """Makes review tasks of a selection's accepted documents, up to 2,000."""
    member = member_for(caller(request), project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.data))
    return Response({"documents": selections.send_for_review(member, selection)})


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
