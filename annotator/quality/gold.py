"""Sealing the gold set, and what happens to its near-duplicates."""

from django.db import transaction
from django.db.models import QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.selectors import published
from annotator.corpus.splits import assign
from annotator.corpus.splits.near_duplicates import held_counts, unscreened
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import AuditEntry, Member, Project
from annotator.quality.models import Seal
from annotator.quality.outputs import GoldStatus
from annotator.web.errors import Conflict
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.batches.transitions import withdraw_near_gold_tasks
from annotator.workflow.models import Batch

Split, Status = Document.Split, Document.Status
USES = ("gold.used", "export.gold")  # in the audit log


def _finished(project: Project) -> QuerySet[Document]:
    return published(project).filter(split=Split.GOLD, status=Status.ACCEPTED)


def current_seal(project: Project) -> Seal | None:
    """Find the latest seal."""
    return project.seals.order_by("id").last()


def ready_to_seal(project: Project) -> bool:
    """Say whether there is finished gold that no seal covers."""
    if project.batches.filter(kind=Batch.Kind.GOLD, state__in=Batch.OPEN).exists():
        return False
    seal = current_seal(project)
    return _finished(project).count() > (len(seal.revisions) if seal else 0)


def uses(project: Project) -> QuerySet[AuditEntry]:
    """Select the audit entries of the gold set's uses."""
    return AuditEntry.objects.filter(project=project, action__in=USES)


def gold_status(project: Project) -> GoldStatus:
    """Count the gold set. `held` is the preview: near-duplicates are held from the moment that gold is drawn."""
    seal = current_seal(project)
    return {
        **held_counts(project),
        "documents": published(project).filter(split=Split.GOLD).exclude(status=Status.EXCLUDED).count(),
        "labelled": _finished(project).count(),
        "sealed": len(seal.revisions) if seal else 0,
        "ready_to_seal": ready_to_seal(project),
        "searching": unscreened(project),
        "uses": uses(project).count(),
    }


def seal(member: Member) -> Seal:
    """Fix the finished gold documents as the test."""
    project = require(member, "admin").project
    require_screened(project, wholly=True)
    with transaction.atomic():
        project.lock()
        if not ready_to_seal(project):
            raise Conflict("nothing_to_seal", _("There is no new gold to seal. Finish a gold batch first."))
        revisions = list(_finished(project).order_by("id").values_list("final", flat=True))
        held = held_counts(project)["held"]
        audit.record(project, member.user, "gold.sealed", documents=len(revisions), held=held)
        return project.seals.create(revisions=revisions, held=held, author=member.user)


@transaction.atomic
def let_through(member: Member, *, allowed: bool = True) -> int:
    """Let what is held now be labelled and delivered, under a split of its own; or hold it again.

    No learner reads it either way, and a text that equals a gold one stays held.
    """
    project = require(member, "admin").project
    project.lock()
    moved = assign.let_through(project, allowed=allowed)
    withdraw_near_gold_tasks(project)
    audit.record(project, member.user, "gold.near_duplicates", allowed=allowed, documents=moved)
    return moved
