from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions import reports
from annotator.jobs.selectors import recent_jobs
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.quality import final_acceptance, gold, inputs, label_errors, mentions
from annotator.quality.reports import agreement_charts
from annotator.workflow.batches import imported
from annotator.workflow.batches.draw import imported_disputes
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
        "batches": member.project.batches.order_by("-id"),
        "disputes": imported_disputes(member.project).count(),
        "adjudicating": member.project.batches.filter(kind=Batch.Kind.OPINIONS, state__in=Batch.OPEN),
    }
    return render(request, "quality/agreement.html", context | agreement_charts.layout(report, query["meta"]))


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


def people_page(request: SignedIn, project_id: int) -> HttpResponse:
    """Show how each person works, and the ledger."""
    member, period = member_for(request.user, project_id, "lead"), inputs.Period.read(request.GET)
    found, titles = reports.people_and_ledger(member, **period), dict(Qualification.State.choices)
    for row in found["people"]:
        row["qualification_title"] = titles.get(row["qualification"], "")
    return render(request, "quality/people.html", {"member": member, "period": period} | found)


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
    return render(request, "quality/health.html", {"member": member, "report": report})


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
    messages.success(request, _("%(count)s documents were changed.") % {"count": len(fix.revisions)})
    return redirect("likely-errors", project_id)


@require_POST
def undo_fix(request: SignedIn, project_id: int, fix_id: int) -> HttpResponse:
    """Undo a bulk fix."""
    member = member_for(request.user, project_id, "lead")
    counts = mentions.undo_fix(member, get_object_or_404(member.project.fixes, pk=fix_id))
    messages.success(request, _("The fix is undone in %(restored)s documents.") % counts)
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
