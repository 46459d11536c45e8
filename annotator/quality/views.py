from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions import reports
from annotator.jobs.selectors import recent_jobs
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.options import Options
from annotator.quality import final_acceptance, gold, inputs, label_errors, mentions
from annotator.quality.reports import agreement_charts
from annotator.quality.reports.progress import ENOUGH_ENTITIES
from annotator.workflow.batches import imported
from annotator.workflow.batches.draw import imported_disputes
from annotator.workflow.batches.pilots import pilot_needed
from annotator.workflow.batches.reports import agreement_bar
from annotator.workflow.models import Batch, Qualification
from annotator.workflow.tasks import qualification


def quality(request: SignedIn, project_id: int) -> HttpResponse:
    """Go to the first quality page that suits the project."""
    solo = member_for(request.user, project_id, "lead").project.solo
    return redirect("data-health" if solo else "agreement", project_id)


def agreement(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the agreement report."""
    member = member_for(request.user, project_id, "lead")
    query = inputs.AgreementQuery.read(request.GET)
    report = reports.agreement_figures(member, **query)
    context = {
        "member": member,
        "report": report,
        "query": query,
        "scope": urlencode({name: value for name, value in query.items() if value}),
        "batches": member.project.batches.order_by("-id").only("number", "kind", "project"),
        "disputes": imported_disputes(member.project).count(),
        "adjudicating": member.project.batches.filter(kind=Batch.Kind.OPINIONS, state__in=Batch.OPEN),
    }
    chosen = member.project.batches.filter(pk=query["batch"]).first() if query["batch"] else None
    options = member.project.options
    if chosen:
        bar = agreement_bar(chosen)
    else:
        bar = options.pilot_agreement if pilot_needed(member.project) else options.min_agreement
    charts = agreement_charts.layout(report, query["meta"], bar, options)
    return render(request, "quality/agreement.html", context | charts)


def agreement_documents(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the opinions behind one of its numbers."""
    member, facet = member_for(request.user, project_id, "lead"), request.GET.getlist("of") or ["strict"]
    query = inputs.AgreementQuery.read(request.GET)
    found = reports.opinions_behind(member, facet=facet, page=request.GET.get("page", ""), **query)
    context = {
        "member": member,
        "page": reports.as_page(found["paging"]),
        "subject": " · ".join(filter(None, facet[1:])),
    }
    return render(request, "quality/opinions.html", context | found)


@require_POST
def adjudicate_imported(request: SignedIn, project_id: int) -> HttpResponse:
    """Make a batch of the imported disagreements."""
    return redirect("batch", imported.adjudicate_imported(member_for(request.user, project_id, "lead")).pk)


def _trouble(person: dict[str, Any], options: Options) -> str:
    """Say why someone needs a lead's help, if they do."""
    if person["qualification"] == Qualification.State.FAILED:
        return _("did not qualify")
    rate = person["pass_rate"]
    if person["checked_entities"] >= ENOUGH_ENTITIES and round(1 - rate, 9) > options.max_error_rate:
        return _("too many errors in spot checks")
    if agreement_charts.is_behind(options, person["against_settled"], person["settled_entities"]):
        return _("often overruled in adjudication")
    return _("may not be reading the suggestions") if person["rubber_stamping"] else ""


def people_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show how each person works, those who need help first."""
    member, titles = member_for(request.user, project_id, "lead"), dict(Qualification.State.choices)
    options, people = member.project.options, reports.people_figures(member)
    for row in people:
        row["qualification_title"] = titles.get(row["qualification"], "")
        row["trouble"] = _trouble(row, options) if row["role"] else ""
    context = {
        "member": member,
        "people": sorted(people, key=lambda row: not row["trouble"]),
        "in_trouble": [row for row in people if row["trouble"]],
        "any_checked": any(row["checked_entities"] or row["against_settled"] is not None for row in people),
        "pass_bar": 1 - options.max_error_rate,
    }
    return render(request, "quality/people.html", context)


def ledger(request: SignedIn, project_id: int) -> HttpResponse:
    """Show what each person did in a period."""
    member, period = member_for(request.user, project_id, "lead"), inputs.Period.read(request.GET)
    rows = reports.ledger_of(member, **period)
    for row in rows:
        row["other_tasks"] -= row["checks"] + row["adjudications"]  # those have columns of their own here
    context = {
        "member": member,
        "period": period,
        "ledger": rows,
        "with_categories": bool(label_set(member.project).categories),
        "totals": {
            stage: sum(row[stage]["documents"] for row in rows) for stage in ("submitted", "accepted")
        },
        "hours": sum(row["hours"] for row in rows),
    }
    return render(request, "quality/ledger.html", context)


@require_POST
def decide_qualification(request: SignedIn, project_id: int) -> HttpResponse:
    """Admit a newcomer, or set them a new test."""
    qualification.decide(
        member_for(request.user, project_id, "lead"), **inputs.QualificationInput.read_form(request.POST)
    )
    return redirect("people", project_id)


def health(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the shape of the accepted work."""
    member = member_for(request.user, project_id, "lead")
    report = reports.data_health(member)
    rare = [row["label"] for row in report["labels"] if row["rare"]]
    return render(request, "quality/health.html", {"member": member, "report": report, "rare": rare})


def errors(request: SignedIn, project_id: int) -> HttpResponse:
    """Show uneven wordings, bulk fixes and what a model doubts."""
    member = member_for(request.user, project_id, "lead")
    found = reports.uneven_page(member, page=request.GET.get("page", ""))
    context = {
        "member": member,
        "page": reports.as_page(found["paging"]),
        "fixes": member.project.fixes.select_related("author").order_by("-id")[:20],
        "job": recent_jobs(member).filter(kind="doubt").first(),
        "reviews": label_errors.review_counts(member.project),
    }
    return render(request, "quality/errors.html", context | found)


@require_POST
def search_for_errors(request: SignedIn, project_id: int) -> HttpResponse:
    """Start the search for likely errors."""
    label_errors.start_label_error_search(
        member_for(request.user, project_id, "lead"), **inputs.DoubtInput.read_form(request.POST)
    )
    return redirect("likely-errors", project_id)


def concordance(request: SignedIn, project_id: int) -> HttpResponse:
    """Show every place of a wording."""
    member, query = member_for(request.user, project_id, "lead"), inputs.WordingQuery.read(request.GET)
    context = {"member": member, "labels": label_set(member.project).entities} | query
    return render(request, "quality/concordance.html", context | reports.concordance_of(member, **query))


@require_POST
def fix_wording(request: SignedIn, project_id: int) -> HttpResponse:
    """Give a wording one label at the ticked places."""
    member = member_for(request.user, project_id, "lead")
    places = [
        dict(zip(("document", "start"), each.split(":"), strict=False))
        for each in request.POST.getlist("place")
    ]
    sent = {"wording": request.GET.get("wording"), "label": request.POST.get("label"), "places": places}
    fix = mentions.fix_wording(member, **inputs.FixInput.read(sent))
    count = len(fix.revisions)
    message = ngettext("%(count)s document was changed.", "%(count)s documents were changed.", count)
    messages.success(request, message % {"count": count})
    return redirect("likely-errors", project_id)


@require_POST
def undo_fix(request: SignedIn, project_id: int, fix_id: int) -> HttpResponse:
    """Undo a bulk fix."""
    member = member_for(request.user, project_id, "lead")
    counts = mentions.undo_fix(member, get_object_or_404(member.project.fixes, pk=fix_id))
    message = ngettext(
        "The fix is undone in %(restored)s document.",
        "The fix is undone in %(restored)s documents.",
        counts["restored"],
    )
    messages.success(request, message % counts)
    return redirect("likely-errors", project_id)


def gold_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the gold set and its uses."""
    member = member_for(request.user, project_id, "lead")
    project = member.project

    status = gold.gold_status(project)
    versions = project.model_versions.order_by("-number")[:10] if status["sealed"] else []
    context = {
        "member": member,
        "admin": member.may("admin"),
        "gold": status,
        "batches": project.batches.filter(kind=Batch.Kind.GOLD, state__in=Batch.OPEN),
        "versions": [(each, final_acceptance.has_read_gold(each)) for each in versions],
        "acceptances": project.final_acceptances.select_related("job", "author", "version").order_by("-id"),
        "uses": gold.uses(project).select_related("actor").order_by("-id"),
    }
    return render(request, "quality/gold.html", context)


@require_POST
def seal(request: SignedIn, project_id: int) -> HttpResponse:
    """Seal the gold set."""
    gold.seal(member_for(request.user, project_id, "admin"))
    return redirect("gold", project_id)


@require_POST
def let_through(request: SignedIn, project_id: int) -> HttpResponse:
    """Let gold's near-duplicates through, or hold them again."""
    gold.let_through(
        member_for(request.user, project_id, "admin"), **inputs.LetThrough.read_form(request.POST)
    )
    return redirect("gold", project_id)


@require_POST
def score_on_gold(request: SignedIn, project_id: int) -> HttpResponse:
    """Score a version on the gold set."""
    member, data = member_for(request.user, project_id, "admin"), inputs.FinalInput.read_form(request.POST)
    version = get_object_or_404(member.project.model_versions, number=data["version"])
    final_acceptance.start_final_acceptance(member, version, target=data["target"])
    return redirect("gold", project_id)
