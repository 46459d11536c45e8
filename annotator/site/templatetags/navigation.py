from typing import Any

from django import template
from django.urls import ResolverMatch, reverse
from django.utils.translation import gettext as _

from annotator.projects.models import Member
from annotator.workflow.batches.draw import imported_opinions
from annotator.workflow.corrections.appeals import corrections_for
from annotator.workflow.models import Task

register = template.Library()

# The section that each app's pages belong to.
_SECTION_OF_APP = {
    "corpus": "documents",
    "exchange": "documents",
    "prelabels": "rules",
    "workflow": "batches",
    "guidelines": "guideline",
    "quality": "quality",
    "learning": "models",
    "autolabel": "models",
    "projects": "labels",
    "operations": "labels",
}
_SECTION_OF_PAGE = {"ledger": "members", "webhooks": "labels"}
# The heading in a role's guide that explains a page, or else its section.
HELP_FOR_ANNOTATORS = {"corrections": "corrections"}
HELP_FOR_LEADS = {
    "documents": "documents",
    "labels": "labels",
    "rules": "labels",
    "guideline": "the-guideline-and-the-pilot",
    "batches": "batches",
    "questions": "while-a-batch-is-open",
    "corrections": "while-a-batch-is-open",
    "quality": "afterwards",
    "members": "people",
    "people": "people",
    "models": "let-a-model-help",
    "gold": "deliver",
    "snapshots": "deliver",
}


@register.simple_tag(takes_context=True)
def sections(context: template.Context, member: Member) -> list[dict[str, Any]]:
    """Show a project's one navigation: only what this member may open, and no team machinery when alone."""
    titles = {"overview": member.project.name, "annotate": _("Annotate")}
    project = member.project
    if member.may("lead") or project.guidelines.exists() or project.hard_cases.exists():
        titles["guideline"] = _("Guideline")
    if member.may("lead"):
        if project.tasks.filter(state=Task.State.PARKED).exists():
            titles["questions"] = _("Set aside") if project.solo else _("Questions")
        titles |= {"documents": _("Documents"), "rules": _("Rules")}
        if not member.project.solo:
            titles["batches"] = _("Batches")
        titles |= {"quality": _("Quality"), "models": _("Models")}
        if not project.solo or project.members.all()[1:].exists():
            titles["members"] = _("Members")
        titles["labels"] = _("Settings")
    elif corrections_for(member).exists():
        titles["corrections"] = _("Corrections")
    page = context["request"].resolver_match
    if page.url_name == "corrections" and member.may("lead"):
        return _links(member, titles, "quality")
    return _links(member, titles, page.url_name if page.url_name in titles else _section_of(page))


def _section_of(page: ResolverMatch) -> str | None:
    return _SECTION_OF_PAGE.get(page.url_name or "") or _SECTION_OF_APP.get(
        page.func.__module__.split(".")[1]
    )


@register.simple_tag(takes_context=True)
def help_url(context: template.Context) -> str:
    """Give the part of the manual that explains this page to this person."""
    if not (member := context.get("member")):
        return reverse("manual")
    page = context["request"].resolver_match
    if page.url_name == "annotate" or not member.may("lead"):
        name, anchor = "annotating", HELP_FOR_ANNOTATORS.get(page.url_name)
    else:
        name, anchor = (
            "leading",
            HELP_FOR_LEADS.get(page.url_name) or HELP_FOR_LEADS.get(_section_of(page) or ""),
        )
    return reverse("manual-page", args=[name]) + (f"#{anchor}" if anchor else "")


@register.simple_tag(takes_context=True)
def quality_tabs(context: template.Context, member: Member) -> list[dict[str, Any]]:
    """List the quality pages. A solo project has those about people only once it has imported others' work."""
    project, titles = member.project, {}
    if not project.solo or imported_opinions().filter(document__project=project).exists():
        titles["agreement"] = _("Agreement")
    if not project.solo:
        titles |= {"corrections": _("Corrections"), "people": _("People")}
    titles |= {"data-health": _("Health"), "likely-errors": _("Likely errors"), "gold": _("Gold set")}
    name = context["request"].resolver_match.url_name
    return _links(
        member, titles, {"agreement-documents": "agreement", "concordance": "likely-errors"}.get(name, name)
    )


@register.simple_tag(takes_context=True)
def member_tabs(context: template.Context, member: Member) -> list[dict[str, Any]]:
    """List the pages about the members."""
    titles = {"members": _("Roles"), "ledger": _("Ledger")}
    return _links(member, titles, context["request"].resolver_match.url_name)


def _links(member: Member, titles: dict[str, str], current: str | None) -> list[dict[str, Any]]:
    return [
        {"title": title, "url": reverse(name, args=[member.project_id]), "current": name == current}
        for name, title in titles.items()
    ]
