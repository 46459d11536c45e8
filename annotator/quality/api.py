from collections.abc import Callable
from typing import Any

from django.http import HttpResponse
from django.shortcuts import get_object_or_404
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response
from rest_framework.utils.urls import replace_query_param

from annotator.accounts.authentication import caller
from annotator.actions import reports
from annotator.jobs.outputs import JobJson
from annotator.jobs.reports import Report
from annotator.jobs.selectors import show_job
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.quality import final_acceptance, gold, inputs, mentions
from annotator.quality.label_errors import start_label_error_search
from annotator.quality.models import Fix
from annotator.quality.outputs import (
    AgreementReport,
    DocumentOpinions,
    FinalAcceptanceJson,
    FixJson,
    FixUndone,
    GoldStatus,
    HealthReport,
    LedgerRow,
    OwnProgress,
    PersonReport,
    Progress,
    QualificationState,
    QualityCard,
    UnevenWording,
    WordingPlace,
)
from annotator.quality.reports import agreement as agreements
from annotator.quality.reports import people
from annotator.quality.reports.health import health_report
from annotator.quality.reports.progress import own_progress, project_progress
from annotator.quality.reports.summary import quality_card
from annotator.web.csv_files import csv_download
from annotator.web.rest import ListOf, Operation, listed, paged
from annotator.workflow.tasks import qualification
from extraction.quality.suspects import uneven_wordings
from extraction.records import dump_answer

PAGE = 100


def _lead(request: Request, project_id: int) -> Member:
    return member_for(caller(request), project_id, "lead")


def _shared(request: Request, member: Member) -> list[agreements.SharedDocument]:
    return agreements.shared_documents(
        member.project, reader=member, **inputs.AgreementQuery.read(request.query_params)
    )


def _for_download(request: Request, report: Report) -> Callable[..., Any]:
    """A browser is shown the job meanwhile. A program expects the same answer at any size, so it waits."""
    return report.now if request.auth else report


@Operation("GET", AgreementReport, takes=inputs.AgreementQuery)
@api_view(["GET"])
def agreement(request: Request, project_id: int) -> Response:
    """Gives strict F1 with its interval, and its breakdowns. `meta` names a metadata field to break it down by."""
    return Response(agreements.agreement_report(_shared(request, _lead(request, project_id))))


@Operation("GET", bytes, takes=inputs.AgreementQuery)
@api_view(["GET"])
def agreement_csv(request: Request, project_id: int) -> HttpResponse:
    """Gives the agreement report as CSV."""
    member, query = _lead(request, project_id), inputs.AgreementQuery.read(request.query_params)
    report = _for_download(request, reports.agreement_figures)(member, **query)
    return csv_download("agreement", agreements.report_rows(report))


@Operation("GET", ListOf[DocumentOpinions], takes=inputs.AgreementDocumentsQuery)
@api_view(["GET"])
def agreement_documents(request: Request, project_id: int) -> Response:
    """Lists the documents behind a number, such as `?of=label&of=ORG`, `?of=pair&of=li&of=wu` or `?of=kind&of=missed`."""
    member = _lead(request, project_id)
    query = inputs.AgreementDocumentsQuery.read(request.query_params)
    facet, offset = tuple(query["of"]) or ("strict",), query["offset"]
    found = agreements.documents_behind(_shared(request, member), facet)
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


@Operation("GET", Progress)
@api_view(["GET"])
def progress(request: Request, project_id: int) -> Response:
    """Gives the overview's figures: the flow, the output a day, the finish date, the trends and the models."""
    return Response(project_progress(_lead(request, project_id).project))


@Operation("GET", OwnProgress)
@api_view(["GET"])
def my_progress(request: Request, project_id: int) -> Response:
    """Gives your own count and pass rate."""
    return Response(own_progress(member_for(caller(request), project_id, "label")))


@Operation("GET", ListOf[PersonReport])
@api_view(["GET"])
def people_report(request: Request, project_id: int) -> Response:
    """Lists each person's pace, pass rate and agreement."""
    return listed(people.people_report(_lead(request, project_id).project))


@Operation("POST", QualificationState, takes=inputs.QualificationInput)
@api_view(["POST"])
def decide_qualification(request: Request, project_id: int) -> Response:
    """Admits an annotator without a test, or sets them a new one."""
    member, data = _lead(request, project_id), inputs.QualificationInput.read(request.data)
    return Response({"state": qualification.decide(member, **data).state})


@Operation("GET", ListOf[LedgerRow], takes=inputs.Period)
@api_view(["GET"])
def ledger(request: Request, project_id: int) -> Response:
    """Lists what each person submitted, and had accepted, in a period."""
    return listed(
        people.ledger(_lead(request, project_id).project, **inputs.Period.read(request.query_params))
    )


@Operation("GET", bytes, takes=inputs.Period)
@api_view(["GET"])
def ledger_csv(request: Request, project_id: int) -> HttpResponse:
    """Gives the ledger as CSV."""
    member, period = _lead(request, project_id), inputs.Period.read(request.query_params)
    rows = _for_download(request, reports.ledger_of)(member, **period)
    return csv_download("ledger", people.ledger_rows(rows))


@Operation("GET", HealthReport)
@api_view(["GET"])
def health(request: Request, project_id: int) -> Response:
    """Gives the shape of the accepted work."""
    project = _lead(request, project_id).project
    return Response(health_report(project, mentions.latest_accepted(project, machines_too=True)))


@Operation("GET", QualityCard)
@api_view(["GET"])
def card(request: Request, project_id: int) -> Response:
    """Gives the figures that vouch for the dataset."""
    return Response(quality_card(_lead(request, project_id).project))


@Operation("GET", ListOf[UnevenWording])
@api_view(["GET"])
def uneven(request: Request, project_id: int) -> Response:
    """Lists the thousand wordings that accepted work labels most unevenly."""
    found = uneven_wordings(mentions.latest_accepted(_lead(request, project_id).project))
    return listed([vars(each) for each in found[:1000]])


@Operation("GET", ListOf[WordingPlace], takes=inputs.WordingQuery)
@api_view(["GET"])
def concordance(request: Request, project_id: int) -> Response:
    """Lists the places of a wording in accepted work, the rarest reading first."""
    project = _lead(request, project_id).project
    wording = inputs.WordingQuery.read(request.query_params)["wording"]
    return listed(
        [
            {name: getattr(each, name) for name in ("document", "start", "how", "label")}
            | {"excerpt": each.text[max(each.start - 40, 0) : each.start + len(wording) + 40]}
            for each in mentions.concordance(project, wording)
        ]
    )


def _show_fix(fix: Fix) -> dict[str, object]:
    return {name: getattr(fix, name) for name in ("id", "wording", "label", "undone")} | {
        "documents": len(fix.revisions)
    }


@Operation("GET", ListOf[FixJson], paging=True)
@Operation("POST", FixJson, takes=inputs.FixInput, status=201)
@api_view(["GET", "POST"])
def fixes(request: Request, project_id: int) -> Response:
    """Gives a wording one label at these places of accepted work; an empty label removes the entities."""
    member = _lead(request, project_id)
    if request.method == "GET":
        return paged(request, member.project.fixes.all(), _show_fix, "-id")
    data = inputs.FixInput.read(request.data)
    return Response(_show_fix(mentions.fix_wording(member, **data)), 201)


@Operation("POST", FixUndone)
@api_view(["POST"])
def undo_fix(request: Request, project_id: int, fix_id: int) -> Response:
    """Undoes a fix in all of its documents, or in none."""
    member = _lead(request, project_id)
    return Response(mentions.undo_fix(member, get_object_or_404(member.project.fixes, pk=fix_id)))


@Operation("POST", JobJson, takes=inputs.DoubtInput, status=202)
@api_view(["POST"])
def doubts(request: Request, project_id: int) -> Response:
    """Starts a job that makes review tasks of the accepted documents that a model doubts most."""
    return Response(
        show_job(
            start_label_error_search(_lead(request, project_id), **inputs.DoubtInput.read(request.data))
        ),
        202,
    )


@Operation("GET", GoldStatus)
@api_view(["GET"])
def gold_set(request: Request, project_id: int) -> Response:
    """Gives the gold set's counts."""
    return Response(gold.gold_status(_lead(request, project_id).project))


@Operation("POST", GoldStatus)
@api_view(["POST"])
def seal(request: Request, project_id: int) -> Response:
    """Seals the labelled gold documents as the test."""
    return Response(gold.gold_status(gold.seal(_lead(request, project_id)).project))


@Operation("POST", GoldStatus, takes=inputs.LetThrough)
@api_view(["POST"])
def let_through(request: Request, project_id: int) -> Response:
    """Lets the held near-duplicates be labelled and delivered as the split `near_gold`, or holds them again."""
    member = _lead(request, project_id)
    gold.let_through(member, **inputs.LetThrough.read(request.data))
    return Response(gold.gold_status(member.project))


@Operation("GET", ListOf[FinalAcceptanceJson], paging=True)
@Operation("POST", FinalAcceptanceJson, takes=inputs.FinalInput, status=202)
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
