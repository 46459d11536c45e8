from typing import Any

from django import forms
from django.db.models import Exists, OuterRef
from django.http import HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.corpus.models import Annotation, Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import visible
from annotator.guidelines import selectors, services
from annotator.guidelines.inputs import NoteInput
from annotator.guidelines.merging import merged
from annotator.projects.access import member_for
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.forms import Form
from annotator.workflow.tasks.qualification import open_hard_cases
from extraction.spans import Example

CANDIDATES = 20


class GuidelineForm(Form):
    text = forms.CharField(
        label=_("Guideline, in Markdown"),
        max_length=services.MAX_TEXT,
        strip=False,
        widget=forms.Textarea({"rows": 26}),
    )
    summary = forms.CharField(label=_("What changed, in a line"), max_length=300, required=False)
    based_on = forms.IntegerField(widget=forms.HiddenInput)


def _candidates(project: Project) -> list[tuple[int, Example]]:
    """The latest adjudicated documents that could become hard cases."""
    rulings = Annotation.objects.filter(document=OuterRef("pk"), purpose="adjudicate")
    worked_on = [Document.Status.SUBMITTED, Document.Status.ACCEPTED]
    free = visible(project).filter(Exists(rulings), status__in=worked_on, split="pool", hard_case=None)
    latest = list(free.order_by("-id").values_list("pk", flat=True)[:CANDIDATES])
    return list(examples_by_id(project, free.filter(pk__in=latest)))


def guideline(request: SignedIn, project_id: int) -> HttpResponse:
    """Show the guideline, what is new in it, and the hard cases."""
    member = member_for(request.user, project_id, "label")
    project = member.project
    found = selectors.current(project)
    changes = selectors.unseen_changes(member, found)
    html = found and selectors.as_html(found.text)
    if changes:
        services.mark_seen(member)
    context = {
        "member": member,
        "guideline": found,
        "html": html,
        "changes": changes if changes != html else None,
        "versions": project.guidelines.select_related("author").defer("text").order_by("-version"),
        "cases": [(case, selectors.example_of(project, case)) for case in open_hard_cases(member)],
        "wanted": selectors.HARD_CASES_WANTED,
        "leads": member.may("lead"),
        "candidates": _candidates(project) if member.may("lead") else [],
    }
    return render(request, "guidelines/guideline.html", context)


def version(request: SignedIn, project_id: int, number: int) -> HttpResponse:
    """Show one version, and what it changed."""
    member = member_for(request.user, project_id, "label")
    found = get_object_or_404(member.project.guidelines, version=number)
    before = member.project.guidelines.filter(version=number - 1).first()
    context = {"member": member, "guideline": found, "html": selectors.as_html(found.text)}
    context["changes"] = before and selectors.changes_html(before.text, found.text)
    return render(request, "guidelines/version.html", context)


def _after_conflict(project: Project, sent: dict[str, Any]) -> dict[str, Any]:
    """Show what another lead has published meanwhile, and offer a text that has both edits."""
    theirs = project.guidelines.latest("version")
    edited = project.guidelines.filter(version=sent["based_on"]).first()
    base = edited.text if edited else selectors.starting_text(project)
    both = sent | {"text": merged(base, sent["text"], theirs.text), "based_on": theirs.version}
    return {
        "form": GuidelineForm(initial=both, label_suffix=""),
        "theirs": theirs,
        "changes": selectors.changes_html(base, theirs.text),
    }


def edit(request: SignedIn, project_id: int) -> HttpResponse:
    """Let a lead write the next version."""
    member = member_for(request.user, project_id, "lead")
    found = selectors.current(member.project)
    text, number = (found.text, found.version) if found else (selectors.starting_text(member.project), 0)
    form = GuidelineForm.of(request, initial={"text": text, "based_on": number})
    context: dict[str, Any] = {"member": member, "form": form}
    if form.is_valid():
        with form.showing_refusals():
            try:
                services.publish(member, **form.cleaned_data)
            except Conflict:
                context |= _after_conflict(member.project, form.cleaned_data)
            else:
                return redirect("guideline", project_id)
    return render(request, "guidelines/edit.html", context)


@require_POST
def add_hard_case(request: SignedIn, project_id: int, document_id: int) -> HttpResponse:
    """Make a document a hard case."""
    member = member_for(request.user, project_id, "lead")
    document = get_object_or_404(visible(member.project), pk=document_id)
    services.add_hard_case(member, document, **NoteInput.read_form(request.POST))
    return redirect("guideline", project_id)


@require_POST
def remove_hard_case(request: SignedIn, project_id: int, case_id: int) -> HttpResponse:
    """Remove a hard case."""
    member = member_for(request.user, project_id, "lead")
    services.remove_hard_case(member, get_object_or_404(member.project.hard_cases, pk=case_id))
    return redirect("guideline", project_id)
