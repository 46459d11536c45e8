from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.corpus.examples import examples
from annotator.corpus.models import Document
from annotator.corpus.selectors import search
from annotator.projects.access import member_for
from annotator.web.api import Input, paged
from extraction.records import dump_record


class SearchInput(Input):
    q = serializers.CharField(default="", allow_blank=True, trim_whitespace=False)
    status = serializers.ChoiceField(["unlabelled", "submitted", "accepted"], default="")


@api_view(["GET"])
def documents(request: Request, project_id: int) -> Response:
    project = member_for(caller(request), project_id, "lead").project
    found = search(project, **SearchInput.read(request.query_params))
    response = paged(request, found.values("id"), lambda row: row["id"])
    page = Document.objects.filter(id__in=response.data["results"])
    response.data["results"] = [dump_record(example) for example in examples(project, page)]
    return response
