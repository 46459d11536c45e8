"""Taking back the exclusion of a document."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.models import Batch

Status = Document.Status


@transaction.atomic
def restore(member: Member, document: Document) -> None:
    """It goes back to the pool. Work that was submitted on it is taken over by the next batch."""
    project = require(member, "lead").project
    project.lock()
    # Its batch would accept it, though it was kept out of the sample.
    if batch := project.batches.filter(state__in=Batch.OPEN, tasks__document=document).first():
        message = _("Batch %(number)s counts it as excluded. Put it back once that batch has ended.")
        raise Conflict("batch_open", message, number=batch.number)
    status = Status.SUBMITTED if document.final_id else Status.UNLABELLED
    if not Document.objects.filter(pk=document.pk, status=Status.EXCLUDED).update(status=status):
        raise Conflict("not_excluded", _("This document is not excluded."))
    audit.record(project, member.user, "document.restored", document=document.pk)
