from django import forms
from django.http import HttpResponse
from django.shortcuts import render

from annotator.accounts.models import SignedIn
from annotator.corpus.examples import examples
from annotator.corpus.models import Document
from annotator.corpus.selectors import search, visible
from annotator.projects.access import member_for

PAGE = 50
STATUSES = [choice for choice in Document.Status.choices if choice[0] != Document.Status.QUEUED]


class SearchForm(forms.Form):
    q = forms.CharField(required=False)
    status = forms.ChoiceField(choices=STATUSES, required=False)
    after = forms.IntegerField(required=False, min_value=0)


def documents(request: SignedIn, project_id: int) -> HttpResponse:
    member = member_for(request.user, project_id, "lead")
    form = SearchForm(request.GET)
    form.full_clean()  # a value that makes no sense is left out
    query = form.cleaned_data
    found = search(member.project, q=query.get("q", ""), status=query.get("status", ""))
    ids = list(
        found.filter(id__gt=query.get("after") or 0).order_by("id").values_list("id", flat=True)[: PAGE + 1]
    )
    titles = dict(STATUSES)
    shown = examples(member.project, Document.objects.filter(id__in=ids[:PAGE]))
    context = {
        "member": member,
        "query": query,
        "statuses": STATUSES,
        "rows": [(example, titles[example.status]) for example in shown],
        "after": ids[PAGE - 1] if len(ids) > PAGE else None,
        "empty": not ids and not visible(member.project).exists(),
    }
    return render(request, "corpus/documents.html", context)
