from typing import Any

from django import template
from django.urls import reverse
from django.utils.translation import gettext as _

from annotator.projects.models import Member

register = template.Library()

# The section that each app's pages belong to.
_SECTION_OF_APP = {
    "corpus": "documents",
    "exchange": "documents",
    "prelabels": "rules",
    "workflow": "batches",
    "learning": "models",
    "projects": "settings",
}


@register.simple_tag(takes_context=True)
def sections(context: template.Context, member: Member) -> list[dict[str, Any]]:
    """A project's one navigation: only what this member may open, and no team machinery when alone."""
    titles = {"overview": member.project.name, "annotate": _("Annotate")}
    if member.may("lead"):
        titles |= {"documents": _("Documents"), "rules": _("Rules")}
        if not member.project.solo:
            titles["batches"] = _("Batches")
        titles |= {"models": _("Models"), "settings": _("Settings")}
    page = context["request"].resolver_match
    current = (
        page.url_name if page.url_name in titles else _SECTION_OF_APP.get(page.func.__module__.split(".")[1])
    )
    return [
        {"title": title, "url": reverse(name, args=[member.project_id]), "current": name == current}
        for name, title in titles.items()
    ]
