from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.corpus.history import browsable, revisions
from annotator.corpus.models import Document
from annotator.corpus.records import records
from annotator.corpus.search.selection import STATUSES, Selection, first_ids
from annotator.projects.access import member_for
from annotator.web.api import Input, declare
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore

_LARGEST = 2**62
_RECORD = {
    "pk": 1,
    "id": "n-7",
    "text": "青禾位于合肥",
    "meta": {},
    "status": "accepted",
    "split": "pool",
    "entities": [{"start": 0, "end": 2, "label": "ORG"}],
    "relations": [{"head": 0, "tail": 1, "label": "位于"}],
}


class SelectionInput(Input):
    q = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, max_length=1000)
    status = serializers.ChoiceField([status.value for status in STATUSES], required=False, allow_blank=True)
    label = serializers.CharField(required=False, allow_blank=True)  # type: ignore[assignment]  # the metaclass takes it away
    annotator = serializers.CharField(required=False, allow_blank=True)
    batch = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=_LARGEST)
    meta = serializers.CharField(required=False, allow_blank=True, help_text="key=value")
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=_LARGEST),
        required=False,
        max_length=10_000,
        help_text="Values of `pk`.",
    )


def take_selection(data: dict[str, Any]) -> Selection:
    """Takes the selection's fields out of validated input."""
    return Selection(**{name: data.pop(name) for name in vars(Selection()) if name in data})


class SearchInput(SelectionInput):
    cursor = serializers.IntegerField(default=0, min_value=0, max_value=_LARGEST)
    limit = serializers.IntegerField(default=100, min_value=1)


@declare(takes=SearchInput, gives=[_RECORD])
@api_view(["GET"])
def documents(request: Request, project_id: int) -> Response:
    """Records, in the order of import. `pk` is the number that routes and `ids` take."""
    project = member_for(caller(request), project_id, "lead").project
    data = SearchInput.read(request.query_params)
    require_screened(project)
    limit = min(data["limit"], 1000)
    ids = first_ids(project, take_selection(data), after=data["cursor"], count=limit + 1)
    page = records(project, Document.objects.filter(id__in=ids[:limit]))
    more = (
        replace_query_param(request.build_absolute_uri(), "cursor", ids[limit - 1]) if ids[limit:] else None
    )
    return Response({"results": [record | {"pk": pk} for pk, _parent, record in page], "next": more})


@declare(
    gives=_RECORD
    | {
        "history": [
            {
                "author": "li",
                "purpose": "label",
                "second_opinion": False,
                "added": ["青禾 ORG"],
                "removed": [],
            }
        ]
    }
)
@api_view(["GET"])
def document(request: Request, project_id: int, document_id: int) -> Response:
    """A record, with every revision."""
    project = member_for(caller(request), project_id, "lead").project
    require_screened(project)
    found = get_object_or_404(browsable(project), pk=document_id)
    ((pk, _parent, record),) = records(project, Document.objects.filter(pk=found.pk))
    place = {"passage_of": found.parent.key, "offset": found.offset} if found.parent else {}
    return Response(record | place | {"pk": pk, "history": list(revisions(project, found))})


@declare(status=204)
@api_view(["POST"])
def restore_document(request: Request, project_id: int, document_id: int) -> Response:
    """Takes back its exclusion."""
    member = member_for(caller(request), project_id, "lead")
    restore(member, get_object_or_404(browsable(member.project), pk=document_id))
    return Response(status=204)
