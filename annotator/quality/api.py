from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.jobs.selectors import show_job
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.quality import final_acceptance, gold, inputs, mentions
from annotator.quality.label_errors import start_label_error_search
from annotator.quality.models import Fix
from annotator.quality.reports import agreement as agreements
from annotator.quality.reports import people
from annotator.quality.reports.health import health_report
from annotator.quality.reports.summary import quality_card
from annotator.web.api import declare, listed, paged
from annotator.web.csv_files import csv_download
from annotator.workflow.tasks import qualification
from extraction.quality.suspects import uneven_wordings
from extraction.records import dump_answer

PAGE = 100
_GOLD = {"documents": 500, "labelled": 500, "sealed": 500, "held": 12, "near_gold": 0, "uses": 1}


def _lead(request: Request, project_id: int) -> Member:
    return member_for(caller(request), project_id, "lead")


def _shared(request: Request, member: Member) -> list[agreements.SharedDocument]:
    return agreements.shared_documents(
        member.project, reader=member, **inputs.AgreementQuery.read(request.query_params)
    )


@declare(takes=inputs.AgreementQuery, gives={"f1": 0.91, "documents": 200, "pairs": [], "labels": []})
@api_view(["GET"])
def agreement(request: Request, project_id: int) -> Response:
    """Strict F1 with its interval, and its breakdowns. `meta` names a metadata field to break it down by."""
    return Response(agreements.agreement_report(_shared(request, _lead(request, project_id))))


@declare(takes=inputs.AgreementQuery, gives=bytes)
@api_view(["GET"])
def agreement_csv(request: Request, project_id: int) -> HttpResponse:
    report = agreements.agreement_report(_shared(request, _lead(request, project_id)))
    return csv_download("agreement", agreements.report_rows(report))


@declare(takes=inputs.AgreementQuery, gives=[{"document": {"id": 1, "text": "青禾位于合肥"}, "opinions": []}])
@api_view(["GET"])
def agreement_documents(request: Request, project_id: int) -> Response:
    """The documents behind a number, such as `?of=label&of=ORG`, `?of=pair&of=li&of=wu` or `?of=kind&of=missed`."""
    member = _lead(request, project_id)
    facet = tuple(request.query_params.getlist("of")) or ("strict",)
    found = agreements.documents_behind(_shared(request, member), facet)
    offset = inputs.Offset.read(request.query_params)["offset"]
    reply = listed(
        [
            {
                "document": {"id": each.document, "text": each.text},
                "opinions": [{"author": answer.author} | dump_answer(answer) for answer in each.answers],
            }
            for each in found[offset : offset + PAGE]
        ]
    )
    if len(found) > offset + PAGE:
        reply.data["next"] = replace_query_param(request.build_absolute_uri(), "offset", offset + PAGE)
    return reply


@declare(
    gives=[
        {"username": "li", "documents_an_hour": 120, "pass_rate": 0.97, "agreement": 0.9, "untouched": 0.4}
    ]
)
@api_view(["GET"])
def people_report(request: Request, project_id: int) -> Response:
    return listed(people.people_report(_lead(request, project_id).project))


@declare(takes=inputs.Decision, gives={"state": "admitted"})
@api_view(["POST"])
def decide_qualification(request: Request, project_id: int) -> Response:
    """Admits an annotator without a test, or sets them a new one."""
    member, data = _lead(request, project_id), inputs.Decision.read(request.data)
    return Response({"state": qualification.decide(member, **data).state})


@declare(takes=inputs.Period, gives=[{"username": "li", "submitted": {"documents": 9}, "hours": 0.2}])
@api_view(["GET"])
def ledger(request: Request, project_id: int) -> Response:
    return listed(
        people.ledger(_lead(request, project_id).project, **inputs.Period.read(request.query_params))
    )


@declare(takes=inputs.Period, gives=bytes)
@api_view(["GET"])
def ledger_csv(request: Request, project_id: int) -> HttpResponse:
    rows = people.ledger(_lead(request, project_id).project, **inputs.Period.read(request.query_params))
    return csv_download("ledger", people.ledger_rows(rows))


@declare(gives={"documents": 900, "labels": [], "lengths": [], "empty": {"share": 0.2, "verdict": "good"}})
@api_view(["GET"])
def health(request: Request, project_id: int) -> Response:
    project = _lead(request, project_id).project
    return Response(health_report(project, mentions.latest_accepted(project)))


@declare(gives={"pilot": {"state": "passed"}, "agreement": {"f1": 0.91}, "spot_check": {"rate": 0.02}})
@api_view(["GET"])
def card(request: Request, project_id: int) -> Response:
    """The figures that vouch for the dataset."""
    return Response(quality_card(_lead(request, project_id).project))


@declare(gives=[{"text": "青禾", "labels": {"ORG": 9, "LOC": 1}, "left_out": 2, "cut": 0}])
@api_view(["GET"])
def uneven(request: Request, project_id: int) -> Response:
    """The thousand wordings that accepted work labels most unevenly."""
    found = uneven_wordings(mentions.latest_accepted(_lead(request, project_id).project))
    return listed([vars(each) for each in found[:1000]])


@declare(
    takes=inputs.WordingQuery,
    gives=[{"document": 1, "start": 0, "how": "label", "label": "ORG", "excerpt": "…"}],
)
@api_view(["GET"])
def concordance(request: Request, project_id: int) -> Response:
    project = _lead(request, project_id).project
    wording = inputs.WordingQuery.read(request.query_params)["wording"]
    return listed(
        [
            {name: getattr(each, name) for name in ("document", "start", "how", "label")}
            | {"excerpt": each.example.text[max(each.start - 40, 0) : each.start + len(wording) + 40]}
            for each in mentions.concordance(project, wording)
        ]
    )


def _show_fix(fix: Fix) -> dict[str, object]:
    return {name: getattr(fix, name) for name in ("id", "wording", "label", "undone")} | {
        "documents": len(fix.revisions)
    }


@declare(
    takes=inputs.FixInput, gives=[{"id": 1, "wording": "青禾", "label": "ORG", "documents": 3}], status=201
)
@api_view(["GET", "POST"])
def fixes(request: Request, project_id: int) -> Response:
    """Gives a wording one label at these places of accepted work; an empty label removes the entities."""
    member = _lead(request, project_id)
    if request.method == "GET":
        return paged(request, member.project.fixes.all(), _show_fix, "-id")
    data = inputs.FixInput.read(request.data)
    return Response(_show_fix(mentions.fix_wording(member, **data)), 201)


@declare(gives={"restored": 3, "changed_since": 0})
@api_view(["POST"])
def undo_fix(request: Request, project_id: int, fix_id: int) -> Response:
    member = _lead(request, project_id)
    return Response(mentions.undo_fix(member, get_object_or_404(member.project.fixes, pk=fix_id)))


@declare(takes=inputs.DoubtInput, gives={"id": 1, "state": "queued"}, status=202)
@api_view(["POST"])
def doubts(request: Request, project_id: int) -> Response:
    """Starts a job that makes review tasks of the accepted documents that a model doubts most."""
    return Response(
        show_job(
            start_label_error_search(_lead(request, project_id), **inputs.DoubtInput.read(request.data))
        ),
        202,
    )


@declare(gives=_GOLD)
@api_view(["GET"])
def gold_set(request: Request, project_id: int) -> Response:
    return Response(gold.gold_status(_lead(request, project_id).project))


@declare(gives=_GOLD)
@api_view(["POST"])
def seal(request: Request, project_id: int) -> Response:
    return Response(gold.gold_status(gold.seal(_lead(request, project_id)).project))


@declare(takes=inputs.LetThrough, gives=_GOLD)
@api_view(["POST"])
def let_through(request: Request, project_id: int) -> Response:
    """Lets the held near-duplicates be labelled and delivered as the split `near_gold`, or holds them again."""
    member = _lead(request, project_id)
    gold.let_through(member, **inputs.LetThrough.read(request.data))
    return Response(gold.gold_status(member.project))


@declare(
    takes=inputs.FinalInput,
    gives=[{"version": 3, "target": 0.8, "use": 1, "passed": True, "job": 7}],
    status=202,
)
@api_view(["GET", "POST"])
def final_acceptances(request: Request, project_id: int) -> Response:
    """Scores the model version with this number against the sealed gold set. Every use is counted."""
    member = _lead(request, project_id)
    if request.method == "GET":
        return paged(
            request, member.project.final_acceptances.all(), final_acceptance.show_final_acceptance, "-id"
        )
    data = inputs.FinalInput.read(request.data)
    version = get_object_or_404(member.project.model_versions, number=data["version"])
    return Response(
        final_acceptance.show_final_acceptance(
            final_acceptance.start_final_acceptance(member, version, target=data["target"])
        ),
        202,
    )
