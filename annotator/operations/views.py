from django.core.paginator import Paginator
from django.http import HttpResponse
from django.shortcuts import render
from django.utils import timezone

from annotator.accounts.models import SignedIn
from annotator.accounts.permissions import require_site_admin
from annotator.jobs.models import Job
from annotator.operations import audit_log
from annotator.operations.audit_words import details, event_title
from annotator.operations.backups.automatic import EVERY, KEPT
from annotator.operations.status import LOW_DISK, site_status


def status(request: SignedIn) -> HttpResponse:
    """Show the site's state."""
    require_site_admin(request.user)
    jobs = Job.objects.select_related("project").defer("curve", "result").order_by("-id")
    shown = [*jobs.filter(state__in=Job.OPEN)[:100], *jobs.exclude(state__in=Job.OPEN)[:15]]
    context = {"jobs": shown, "low_disk": LOW_DISK, "kept": KEPT, "backup_due": timezone.now() - 2 * EVERY}
    return render(request, "operations/status.html", site_status() | context)


def audit(request: SignedIn, project_id: int | None = None) -> HttpResponse:
    """Show an audit log."""
    member = audit_log.reader(request.user, project_id)
    query = {name: request.GET.get(name, "").strip() for name in ("action", "actor")}
    page = Paginator(audit_log.entries(member, **query), 100).get_page(request.GET.get("page"))
    seen = audit_log.entries(member, action="", actor="").order_by("action").values_list("action", flat=True)
    context = {
        "member": member,
        "page": page,
        "rows": [(entry, event_title(entry.action), list(details(entry))) for entry in page],
        "query": query,
        "events": [(action, event_title(action)) for action in seen.distinct()],
    }
    return render(request, "operations/audit.html", context)
