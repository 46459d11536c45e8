from typing import Any

from django import forms
from django.http import HttpRequest, HttpResponse
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.corpus.history import browsable, revisions
from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.search.selection import STATUSES, Selection, first_ids
from annotator.corpus.selectors import visible
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore
from annotator.workflow.models import Task
from extraction.errors import Refused
from extraction.spans import Example

PAGE = 50
_PURPOSES = {"import": _("Import"), "fix": _("A lead's fix")}


class SearchForm(forms.Form):
    q = forms.CharField(required=False, max_length=1000)
    status = forms.ChoiceField(choices=[(status.value, status.label) for status in STATUSES], required=False)
    label = forms.CharField(required=False, strip=False)
    annotator = forms.CharField(required=False)
    batch = forms.IntegerField(required=False, min_value=0, max_value=2**62)
    meta = forms.CharField(required=False)
    ids = forms.Field(required=False, widget=forms.MultipleHiddenInput)
    after = forms.IntegerField(required=False, min_value=0, max_value=2**62)

    def clean_ids(self) -> list[int]:
        field = forms.IntegerField(min_value=0, max_value=2**62)
        return [field.clean(pk) for pk in self.cleaned_data["ids"] or ()]


def read_selection(request: HttpRequest) -> tuple[Selection, int]:
    """From the address, with the id that the page starts after."""
    form = SearchForm(request.GET)
    if not form.is_valid():  # leaving a filter out would select more than was meant
        raise Refused(
            "bad_filter", str(_("The filter “%(name)s” cannot be read.")), name=next(iter(form.errors))
        )
    after = form.cleaned_data.pop("after") or 0
    return Selection(**form.cleaned_data), after


def documents(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    project, (selection, after) = member.project, read_selection(request)
    require_screened(project)
    ids = first_ids(project, selection, after=after, count=PAGE + 1)
    shown = examples_by_id(project, Document.objects.filter(id__in=ids[:PAGE]))
    context: dict[str, Any] = {
        "member": member,
        "query": selection,
        "filters": {name: value for name, value in vars(selection).items() if value and name != "ids"},
        "statuses": STATUSES,
        "labels": dict.fromkeys(name for _kind, name in label_set(project).ids),
        "people": project.members.values_list("user__username", flat=True),
        "batches": () if project.solo else project.batches.order_by("-id").only("number", "project")[:200],
        "rows": [(pk, example, Document.Status(example.status).label) for pk, example in shown],
        "after": ids[PAGE - 1] if len(ids) > PAGE else None,
        "empty": not ids and not visible(project).exists(),
    }
    return render(request, "corpus/documents.html", context)


def document(request: SignedIn, project_id: int, document_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    require_screened(member.project)
    found = get_object_or_404(browsable(member.project), pk=document_id)
    final = found.final.answer(label_set(member.project)).entities if found.final else ()
    purposes: dict[str, Any] = dict(Task.Purpose.choices) | _PURPOSES
    history = [(r, purposes.get(r["purpose"], r["purpose"])) for r in revisions(member.project, found)]
    context = {"member": member, "document": found, "example": Example(found.text, final), "history": history}
    return render(
        request,
        "corpus/document.html",
        context | {"length": len(found.text), "meta": list(found.meta.items())},
    )


@require_POST
def restore_document(request: SignedIn, project_id: int, document_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    restore(member, get_object_or_404(browsable(member.project), pk=document_id))
    return redirect("document", project_id, document_id)
