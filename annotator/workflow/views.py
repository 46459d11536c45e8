from typing import Any

from django.contrib import messages
from django.core.paginator import Paginator
from django.db.models import Case, Count, When
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn, User
from annotator.projects.access import member_for, staff
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.workflow import forms, inputs
from annotator.workflow.batches import lead_actions, pilots, reports
from annotator.workflow.batches.create import MAX_SIZE, create_batches, default_size, drains_pool
from annotator.workflow.batches.gates import sample_size
from annotator.workflow.batches.reports import show_batch
from annotator.workflow.corrections import appeals
from annotator.workflow.excerpts import around, with_shared_documents
from annotator.workflow.models import Batch, Correction, Task
from annotator.workflow.tasks.eligibility import missing_people, stuck_tasks, waiting
from extraction.spans import Answer, Category, Example

PAGE = 50


def _odds(project: Project, size: int, *, double_sampling: bool) -> dict[str, Any]:
    found, advice = reports.advice(project, size, double_sampling=double_sampling)
    return {"odds": found, "advice": advice}


def batches(request: SignedIn, project_id: int) -> HttpResponse:
    """List the batches, and make one."""
    member = member_for(request.user, project_id, "lead")
    project = member.project
    needs_pilot = pilots.pilot_needed(project)
    kind = request.GET.get("kind") or ("pilot" if needs_pilot else "regular")
    size = default_size(project, kind)
    form = forms.BatchForm.of(request, member=member, initial={"kind": kind, "size": size})
    if form.is_valid():
        with form.showing_refusals():
            first, *others = create_batches(member, **form.request())
            return redirect("batches", project_id) if others else redirect("batch", first.pk)
    page = Paginator(project.batches.prefetch_related("verdicts").order_by("-id"), PAGE).get_page(
        request.GET.get("page")
    )
    failed_pilots = pilots.failed_pilots(project)
    counted = project.batches.exclude(state=Batch.State.ACCEPTED, pk__in=failed_pilots)
    context = {
        "member": member,
        "form": form,
        "page": page,
        "rows": reports.batch_rows(project, list(page)),
        "states": dict(counted.values_list("state").annotate(Count("id"))),
        "needs_pilot": needs_pilot,
        "pilot": pilots.pilot_status(project),
        "failed_pilots": failed_pilots,
        "kind": kind,
    }
    return render(
        request,
        "workflow/batches.html",
        context | _odds(project, size, double_sampling=bool(form.initial["double_sampling"])),
    )


def odds(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the part of the batches page that follows the form."""
    member, size = member_for(request.user, project_id, "lead"), request.GET.get("size", "")
    good = size.isdecimal() and len(size) < 9 and 0 < int(size) <= MAX_SIZE
    context = {
        "member": member,
        "kind": request.GET.get("kind"),
        "drains_pool": good and drains_pool(member.project, request.GET.get("kind", ""), int(size)),
    }
    if good:
        context |= _odds(member.project, int(size), double_sampling="double_sampling" in request.GET)
    return render(request, "workflow/odds.html", context)


@require_POST
def waive_pilot(request: SignedIn, project_id: int) -> HttpResponse:
    """Waive the pilot."""
    pilots.waive_pilot(
        member_for(request.user, project_id, "lead"), **inputs.ReasonInput.read_form(request.POST)
    )
    return redirect("batches", project_id)


def batch_for(user: User, batch_id: int) -> tuple[Member, Batch]:
    """Find a batch that a user may lead, with their membership."""
    found = get_object_or_404(Batch, pk=batch_id)
    member = member_for(user, found.project_id, "lead")
    found.project = member.project
    return member, found


def batch(request: SignedIn, batch_id: int) -> HttpResponse:
    """Show a batch: what it waits for, its rounds, and what a lead can do."""
    member, found = batch_for(request.user, batch_id)
    kept = found.tasks.filter(state=Task.State.OPEN).exclude(assignee=None)
    shown, any_stuck = show_batch(found), stuck_tasks(found).exists()
    may_manage = found.is_open and (found.kind != Batch.Kind.GOLD or member.may("admin"))
    seconds = found.tasks.filter(second=True, state=Task.State.DONE)
    rounds = pilots.pilot_rounds(member.project) if found.kind == Batch.Kind.PILOT else []
    context = {
        "member": member,
        "batch": found,
        "shown": shown,
        "lowest": shown["verdicts"] and reports.lowest_agreement(shown["verdicts"][-1]),
        "waiting": waiting(found),
        "needs": missing_people(found),
        "set_aside": found.tasks.filter(state=Task.State.PARKED).count() if member.project.solo else 0,
        "may_manage": may_manage,
        # A machine batch has no first opinions to reassign, and no rework.
        "may_steer": may_manage and (found.kind != Batch.Kind.MACHINE or any_stuck or kept.exists()),
        "people": [each.user.username for each in staff(member.project)],
        "assignees": sorted(set(kept.values_list("assignee__username", flat=True))),
        "reworkers": lead_actions.authors_with_rework(found),
        "any_stuck": any_stuck,
        "at_fault": lead_actions.authors_at_fault(found),
        "pilot_rounds": rounds,
        "failed_pilots": pilots.failed_pilots(member.project),
        "pilot_round": next((each for each in rounds if each["batch"] == found.pk), None),
        "self_adjudicated": reports.self_adjudicated(found),
        "first_sample": found.options.double_sampling and sample_size(found.options, found.size),
        "kinds": [
            (kind, title)
            for kind, title in Correction.Kind.choices
            if kind != Correction.Kind.CATEGORY or label_set(member.project).categories
        ],
        "bar": reports.agreement_bar(found),
        # With three opinions or more, the counts are sums over pairs, and would mislead.
        "in_pairs": not seconds.values("document", "round").annotate(n=Count("id")).filter(n__gt=1).exists(),
    }
    return render(request, "workflow/batch.html", context)


@require_POST
def cancel(request: SignedIn, batch_id: int) -> HttpResponse:
    """Cancel a batch."""
    member, found = batch_for(request.user, batch_id)
    lead_actions.cancel(found, member=member)
    return redirect("batch", batch_id)


@require_POST
def override(request: SignedIn, batch_id: int) -> HttpResponse:
    """Accept a returned batch as it stands."""
    member, found = batch_for(request.user, batch_id)
    lead_actions.override(found, member=member, **inputs.ReasonInput.read_form(request.POST))
    return redirect("batch", batch_id)


@require_POST
def reassign(request: SignedIn, batch_id: int) -> HttpResponse:
    """Give some of a batch's tasks to someone else."""
    member, found = batch_for(request.user, batch_id)
    field, _colon, value = request.POST.get("which", "").partition(":")  # one list offers both ways to choose
    count = lead_actions.reassign(
        found, member=member, **inputs.ReassignInput.read(request.POST.dict() | {field: value})
    )
    message = ngettext("%(count)s task was reassigned.", "%(count)s tasks were reassigned.", count)
    messages.success(request, message % {"count": count})
    return redirect("batch", batch_id)


@require_POST
def set_due(request: SignedIn, batch_id: int) -> HttpResponse:
    """Set a batch's due date."""
    member, found = batch_for(request.user, batch_id)
    lead_actions.set_due(found, member=member, **inputs.DueInput.read_form(request.POST))
    return redirect("batch", batch_id)


@require_POST
def confine(request: SignedIn, batch_id: int) -> HttpResponse:
    """Confine the rework to some authors."""
    member, found = batch_for(request.user, batch_id)
    lead_actions.confine_rework(found, member=member, authors=request.POST.getlist("authors"))
    return redirect("batch", batch_id)


def work(request: SignedIn, batch_id: int) -> HttpResponse:
    """Show what has been submitted in a batch."""
    member, found = batch_for(request.user, batch_id)
    labels, author = label_set(member.project), request.GET.get("author", "")
    tasks = reports.submitted_work(member, found, author).order_by("-annotation")
    page = Paginator(tasks, PAGE).get_page(request.GET.get("page"))
    rows = [
        (task, Example(task.document.text).with_answer(task.annotation.answer(labels)))
        for task in reports.shown_to(member, page)
        if task.annotation
    ]
    authors = sorted(set(found.tasks.exclude(holder=None).values_list("holder__username", flat=True)))
    context = {
        "member": member,
        "batch": found,
        "page": page,
        "rows": rows,
        "authors": authors,
        "author": author,
    }
    return render(request, "workflow/work.html", context)


def corrections(request: SignedIn, project_id: int) -> HttpResponse:
    """List what spot checks corrected, open appeals first."""
    member = member_for(request.user, project_id, "label")
    found = appeals.corrections_for(member).order_by(Case(When(appeal="open", then=0), default=1), "-id")
    for name, column in (("batch", "task__batch"), ("round", "task__round")):
        if (value := request.GET.get(name, "")).isdecimal() and len(value) < 10:
            found = found.filter(**{column: value})
    for name, column in (("author", "author__username"), ("kind", "kind")):
        if value := request.GET.get(name, ""):
            found = found.filter(**{column: value})
    if "guideline" in request.GET:
        found = found.filter(guideline_fault=True)
    page = Paginator(with_shared_documents(found), PAGE).get_page(request.GET.get("page"))
    rows = []
    for correction in page:
        spans = [[] if span is None else [span] for span in appeals.spans_of(member.project, correction)]
        # A relation's two ends may be far apart, so each has its own excerpt.
        places = spans if correction.kind == Correction.Kind.RELATION else [spans[0] + spans[1]] * 2
        text, names = correction.task.document.text, appeals.categories_of(member.project, correction)
        sides = [
            around(text, Answer(own, categories=[Category(name)] if name else []), place)
            for own, place, name in zip(spans, places, names, strict=True)
        ]
        rows.append((correction, *sides))
    kinds = found.order_by().values_list("kind").annotate(count=Count("id")).order_by("-count")
    context = {
        "member": member,
        "page": page,
        "rows": rows,
        "leads": member.may("lead"),
        "commonest": [(Correction.Kind(kind).label, count) for kind, count in kinds[:1]],
        "appeals": found.filter(appeal=Correction.Appeal.OPEN).count(),
    }
    return render(request, "workflow/corrections.html", context)


@require_POST
def appeal(request: SignedIn, project_id: int, correction_id: int) -> HttpResponse:
    """Appeal against a correction."""
    member = member_for(request.user, project_id, "label")
    found = get_object_or_404(appeals.corrections_for(member), pk=correction_id)
    appeals.appeal(member, found, **inputs.ReasonInput.read_form(request.POST))
    return redirect("corrections", project_id)


@require_POST
def rule(request: SignedIn, project_id: int, correction_id: int) -> HttpResponse:
    """Decide an appeal."""
    member = member_for(request.user, project_id, "lead")
    found = get_object_or_404(appeals.corrections_for(member), pk=correction_id)
    ruling = inputs.RulingInput.read_form(request.POST)
    appeals.rule(member, found, **ruling)
    if ruling["upheld"]:
        messages.success(request, _("The correction is withdrawn, and no longer counts as an error."))
    else:
        messages.success(request, _("The correction is kept."))
    return redirect("corrections", project_id)
