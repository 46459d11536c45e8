from collections import Counter
from urllib.parse import urlencode

from django.contrib import messages
from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.jobs.selectors import recent_jobs
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.quality import final_acceptance, gold, inputs, label_errors, mentions
from annotator.quality.reports import agreement as agreements
from annotator.quality.reports import agreement_charts, people
from annotator.quality.reports.health import health_report
from annotator.workflow.batches import imported
from annotator.workflow.batches.draw import imported_disputes
from annotator.workflow.excerpts import around
from annotator.workflow.models import Batch, Qualification
from annotator.workflow.tasks import qualification
from extraction.quality.agreement import common_ground
from extraction.quality.suspects import uneven_wordings
from extraction.spans import Answer, Span

PAGE = 50


def quality(request: SignedIn, project_id: int) -> HttpResponse:
    solo = member_for(request.user, project_id, "lead").project.solo
    return redirect("data-health" if solo else "agreement", project_id)


def agreement(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    query = inputs.AgreementQuery.read(request.GET)
    report = agreements.agreement_report(agreements.shared_documents(member.project, reader=member, **query))
    context = {
        "member": member,
        "report": report,
        "query": query,
        "scope": urlencode({name: value for name, value in query.items() if value}),
        "batches": member.project.batches.order_by("-id"),
        "disputes": imported_disputes(member.project).count(),
        "adjudicating": member.project.batches.filter(kind=Batch.Kind.OPINIONS, state__in=Batch.OPEN),
    }
    return render(request, "quality/agreement.html", context | agreement_charts.layout(report, query["meta"]))


def _relations(text: str, answer: Answer) -> list[str]:
    return [
        f"{text[h.start : h.end]} —{label}→ {text[t.start : t.end]}"
        for h, label, t in sorted(answer.triples())
    ]


def agreement_documents(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    query = inputs.AgreementQuery.read(request.GET)
    facet = tuple(request.GET.getlist("of")) or ("strict",)
    found = agreements.documents_behind(
        agreements.shared_documents(member.project, reader=member, **query), facet
    )
    page = Paginator(found, PAGE).get_page(request.GET.get("page"))
    rows = []
    for each in page:
        text, common = each.text or "", set(common_ground(each.answers).entities)
        disputed = sorted({span for answer in each.answers for span in answer.entities} - common)
        opinions = [
            (a.author, around(text, a.entities, disputed, 100), _relations(text, a)) for a in each.answers
        ]
        rows.append((each.document, opinions))
    context = {"member": member, "page": page, "rows": rows, "subject": " · ".join(filter(None, facet[1:]))}
    return render(request, "quality/opinions.html", context)


@require_POST
def adjudicate_imported(request: SignedIn, project_id: int) -> HttpResponse:
    return redirect("batch", imported.adjudicate_imported(member_for(request.user, project_id, "lead")).pk)


def people_page(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    if request.method == "POST":
        qualification.decide(member, **inputs.Decision.read(request.POST))
        return redirect("people", project_id)
    period, titles = inputs.Period.read(request.GET), dict(Qualification.State.choices)
    context = {
        "member": member,
        "people": [
            row | {"standing": titles.get(row["qualification"], "")}
            for row in people.people_report(member.project)
        ],
        "period": period,
        "ledger": people.ledger(member.project, **period),
    }
    return render(request, "quality/people.html", context)


def health(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    report = health_report(member.project, mentions.latest_accepted(member.project))
    return render(request, "quality/health.html", {"member": member, "report": report})


def errors(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    if request.method == "POST":
        label_errors.start_label_error_search(member, **inputs.DoubtInput.read(request.POST))
        return redirect("likely-errors", project_id)
    accepted = mentions.latest_accepted(member.project)
    page = Paginator(uneven_wordings(accepted), PAGE).get_page(request.GET.get("page"))
    context = {
        "any_accepted": bool(accepted),
        "member": member,
        "page": page,
        "rows": [(each, each.labels.most_common()) for each in page],
        "fixes": member.project.fixes.select_related("author").order_by("-id")[:20],
        "job": recent_jobs(member).filter(kind="doubt").first(),
        "reviews": label_errors.review_counts(member.project),
    }
    return render(request, "quality/errors.html", context)


def concordance(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    wording = inputs.WordingQuery.read(request.GET)["wording"]
    if request.method == "POST":
        places = [
            dict(zip(("document", "start"), each.split(":"), strict=False))
            for each in request.POST.getlist("place")
        ]
        data = inputs.FixInput.read(
            {"wording": wording, "label": request.POST.get("label"), "places": places}
        )
        fix = mentions.fix_wording(member, **data)
        messages.success(request, _("%(count)s documents were changed.") % {"count": len(fix.revisions)})
        return redirect("likely-errors", project_id)
    found = mentions.concordance(member.project, wording)
    readings = Counter(each.label for each in found)
    usual = max(filter(None, readings), key=readings.__getitem__, default="")
    # Only then are places ticked, or a click would make a rare reading the rule.
    firm = bool(usual) and readings[usual] == max(readings.values())
    rows = []
    for each in found:
        place = Span(each.start, each.start + len(wording), "?")
        here = [span for span in each.example.entities if span.overlaps(place)]
        rows.append((each, around(each.example.text, here or [place], [place])))
    context = {"member": member, "wording": wording, "rows": rows, "usual": usual, "firm": firm}
    return render(
        request, "quality/concordance.html", context | {"labels": label_set(member.project).entities}
    )


@require_POST
def undo_fix(request: SignedIn, project_id: int, fix_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    counts = mentions.undo_fix(member, get_object_or_404(member.project.fixes, pk=fix_id))
    messages.success(request, _("The fix is undone in %(restored)s documents.") % counts)
    return redirect("likely-errors", project_id)


def gold_page(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    project = member.project
    if request.method == "POST":
        match request.POST.get("action"):
            case "seal":
                gold.seal(member)
            case "let-through":
                gold.let_through(member, **inputs.LetThrough.read(request.POST))
            case "score":
                data = inputs.FinalInput.read(request.POST)
                version = get_object_or_404(project.model_versions, number=data["version"])
                final_acceptance.start_final_acceptance(member, version, target=data["target"])
        return redirect("gold", project_id)
    status = gold.gold_status(project)
    versions = project.model_versions.order_by("-number")[:10] if status["sealed"] else []
    context = {
        "member": member,
        "admin": member.may("admin"),
        "gold": status,
        "batches": project.batches.filter(kind=Batch.Kind.GOLD, state__in=Batch.OPEN),
        "versions": [(each, final_acceptance.has_read_gold(each)) for each in versions],
        "trials": project.final_acceptances.select_related("job", "author", "version").order_by("-id"),
        "uses": gold.uses(project).select_related("actor").order_by("-id"),
    }
    return render(request, "quality/gold.html", context)
