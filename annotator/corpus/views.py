import math
import re
from collections.abc import Sequence
from typing import Any
from urllib.parse import urlencode

from django.contrib import messages
from django.http import HttpResponse, QueryDict
from django.shortcuts import get_object_or_404, redirect, render
from django.utils.translation import gettext_lazy as _
from django.utils.translation import ngettext
from django.views.decorators.http import require_POST

from annotator.accounts.models import SignedIn
from annotator.actions import selections
from annotator.actions.document_rows import document_rows
from annotator.actions.documents import records_for, selection_for
from annotator.corpus.history import browsable, revisions
from annotator.corpus.models import Document
from annotator.corpus.search.inputs import SearchPageInput, SelectionInput
from annotator.corpus.search.listing import BY_METADATA, count_matches, sorted_ids
from annotator.corpus.search.selection import STATUSES
from annotator.corpus.selectors import visible
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.corrections.exclusions import restore
from annotator.workflow.models import Task

PAGE = 50
_PURPOSES = {"import": _("Import"), "fix": _("A lead's fix"), "machine": _("Machine batch")}


def _headings(member: Member, columns: Sequence[str], sort: str) -> list[dict[str, Any]]:
    """List the table's columns after the text, each with the order that a click asks for."""
    titles: dict[str, Any] = {
        "id": _("Id"),
        "status": _("Status"),
        "annotator": _("Annotator"),
        "batch": _("Batch"),
    }
    if member.project.solo:
        del titles["batch"]
    titles |= {"date": _("Date"), "entities": _("Entities")} | {BY_METADATA + key: key for key in columns}
    return [
        {
            "title": title,
            "sort": f"-{name}" if sort == name else name,
            "order": {name: "ascending", f"-{name}": "descending"}.get(sort),
        }
        for name, title in titles.items()
    ]


def _filter_choices(project: Project) -> dict[str, Any]:
    labels = label_set(project)
    attributes = [attribute for label in labels.entities for attribute in label.attributes]
    return {
        "statuses": STATUSES,
        "reviews": Document.Review.choices,
        "labels": dict.fromkeys(name for kind, name in labels.ids if kind != "category"),
        "categories": [name for kind, name in labels.ids if kind == "category"],
        "attributes": dict.fromkeys(
            f"{each['name']}={choice}" for each in attributes for choice in each["choices"][:20] or [""]
        ),
        "people": project.members.values_list("user__username", flat=True),
        "batches": () if project.solo else project.batches.order_by("-id").values_list("pk", "number")[:200],
    }


def documents(request: SignedIn, project_id: int) -> HttpResponse:
    """List, search and sort a project's documents."""
    member = member_for(request.user, project_id, "lead")
    project, query = member.project, SearchPageInput.read(request.GET)
    selection, sort, page = selection_for(member, query), query["sort"], query["page"]
    require_screened(project)
    ids = sorted_ids(project, selection, sort, offset=(page - 1) * PAGE, count=PAGE + 1)
    chosen = (
        query["columns"] if "columns" in request.GET else re.split(r"\s*[,，]\s*", project.options.shown_meta)
    )
    columns = list(dict.fromkeys(filter(None, chosen)))
    rows = document_rows(member, ids[:PAGE], selection, columns)
    filters = {
        name: value for name, value in vars(selection).items() if value and name not in ("ids", "withheld")
    }
    matches = count_matches(project, selection)
    context = {
        "member": member,
        "query": selection,
        "filters": QueryDict(urlencode(filters)),
        "more_filters": filters.keys() - {"q", "status", "label", "category"},
        "sort": sort,
        "columns": columns,
        "meta_keys": list(dict.fromkeys([*columns, *(key for row in rows for key in row.record["meta"])]))[
            :40
        ],
        "headings": _headings(member, columns, sort),
        "rows": rows,
        "matches": matches,
        "page": page,
        "pages": matches.exact and math.ceil(matches.count / PAGE),
        "has_next": len(ids) > PAGE,
        "empty": not ids and not visible(project).exists(),
    }
    return render(request, "corpus/documents.html", context | _filter_choices(project))


def label_next(request: SignedIn, project_id: int) -> HttpResponse:
    """Put a selection at the head of the queue, once confirmed."""
    member = member_for(request.user, project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.GET))
    if request.method == "POST":
        count = selections.label_next(member, selection)
        message = ngettext(
            "%(count)s document is next in the queue.", "%(count)s documents are next in the queue.", count
        )
        messages.success(request, message % {"count": count})
        return redirect("annotate" if member.project.solo else "overview", project_id)
    context = {"member": member, "count": len(selections.to_label(member.project, selection))}
    return render(request, "corpus/label_next.html", context | {"most": selections.MOST})


def review(request: SignedIn, project_id: int) -> HttpResponse:
    """Send a selection for review, once confirmed."""
    member = member_for(request.user, project_id, "lead")
    selection = selection_for(member, SelectionInput.read(request.GET))
    if request.method == "POST":
        count = selections.send_for_review(member, selection)
        message = ngettext(
            "%(count)s document waits for review.", "%(count)s documents wait for review.", count
        )
        messages.success(request, message % {"count": count})
        return redirect("overview", project_id)
    context = {"member": member, "count": len(selections.to_review(member.project, selection))}
    return render(request, "corpus/review.html", context | {"most": selections.MOST})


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
        "record": record,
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
