from django.db.models import QuerySet
from rest_framework import serializers

from annotator.accounts.models import User
from annotator.accounts.permissions import require_site_admin
from annotator.operations.outputs import AuditEntryJson
from annotator.projects.access import member_for
from annotator.projects.models import AuditEntry, Member
from annotator.web.rest import Input


class AuditQuery(Input):
    action = serializers.CharField(default="", allow_blank=True, help_text="Its start, such as `batch`.")
    actor = serializers.CharField(default="", allow_blank=True)


def reader(user: User, project_id: int | None) -> Member | None:
    """Check who reads a log. A project's admins read its log, and site admins the whole site's."""
    if project_id is not None:
        return member_for(user, project_id, "admin")
    require_site_admin(user)
    return None


def entries(member: Member | None, *, action: str, actor: str) -> QuerySet[AuditEntry]:
    """Select a project's entries, or the site's, latest first."""
    found = AuditEntry.objects.filter(action__startswith=action).select_related("actor", "project")
    found = found.filter(project=member.project) if member else found
    return (found.filter(actor__username=actor) if actor else found).order_by("-id")


def show_entry(entry: AuditEntry) -> AuditEntryJson:
    """Write an entry as the API gives it."""
    return AuditEntryJson(
        id=entry.pk,
        created=entry.created,
        action=entry.action,
        details=entry.details,
        project=entry.project_id,
        actor=entry.actor.username if entry.actor else None,
    )
