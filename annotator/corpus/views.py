from typing import Any
from urllib.parse import urlencode

from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions.documents import records_for, selection_for
from annotator.corpus.history import browsable, revisions
from annotator.corpus.models import Document
from annotator.corpus.records import as_example
from annotator.corpus.search.inputs import SearchPageInput
from annotator.corpus.search.selection import STATUSES, first_ids
from annotator.corpus.selectors import visible
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore
from annotator.workflow.models import Task

PAGE = 50
_PURPOSES = {"import": _("Import"), "fix": _("A lead's fix")}


def documents(request: SignedIn, project_id: int) -> HttpResponse:
    """List and search a project's documents."""
    member = member_for(request.user, project_id, "lead")
    project, query = member.project, SearchPageInput.read(request.GET)
    selection, after = selection_for(member, query), query["after"]
    require_screened(project)
    ids = first_ids(project, selection, after=after, count=PAGE + 1)
    shown = records_for(member, ids[:PAGE])
    filters = {
        name: value for name, value in vars(selection).items() if value and name not in ("ids", "withheld")
    }
    context: dict[str, Any] = {
        "member": member,
        "query": selection,
        "filters": QueryDict(urlencode(filters)),
        "statuses": STATUSES,
        "labels": dict.fromkeys(name for _kind, name in label_set(project).ids),
        "people": project.members.values_list("user__username", flat=True),
        "batches": () if project.solo else project.batches.order_by("-id").only("number", "project")[:200],
        "rows": [
            (pk, as_example(record), Document.Status(record["status"]).label, "withheld" in record)
            for pk, record in shown
        ],
        "after": ids[PAGE - 1] if len(ids) > PAGE else None,
        "empty": not ids and not visible(project).exists(),
    }
    return render(request, "corpus/documents.html", context)


def document(request: SignedIn, project_id: int, document_id: int) -> HttpResponse:
    """Show one document with its history."""
    member = member_for(request.user, project_id, "lead")
    require_screened(member.project)
    found = get_object_or_404(browsable(member.project), pk=document_id)
    ((_pk, record),) = records_for(member, [found.pk])
    withheld, purposes = "withheld" in record, dict[str, Any](Task.Purpose.choices) | _PURPOSES
    history = [] if withheld else [(r, purposes[r["purpose"]]) for r in revisions(member.project, found)]
    context = {
        "member": member,
        "document": found,
        "example": as_example(record),
        "history": history,
        "withheld": withheld,
    }
    return render(
        request,
        "corpus/document.html",
        context | {"length": len(found.text), "meta": list(found.meta.items())},
    )


@require_POST
def restore_document(request: SignedIn, project_id: int, document_id: int) -> HttpResponse:
    """Take back a document's exclusion."""
    member = member_for(request.user, project_id, "lead")
    restore(member, get_object_or_404(browsable(member.project), pk=document_id))
    return redirect("document", project_id, document_id)
