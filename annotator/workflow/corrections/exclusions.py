"""Taking back the exclusion of a document."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus import lifecycle
from annotator.corpus.models import Document
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.workflow.models import Batch


@transaction.atomic
def restore(member: Member, document: Document) -> None:
    """Take back a document's exclusion.

    It goes back to the pool. Work that was submitted on it is taken over by the next batch.
    """
    project = require(member, "lead").project
    project.lock()
    # Its batch would accept it, though it was kept out of the sample.
    open_batches = project.batches.filter(state__in=Batch.OPEN).exclude(kind__in=Batch.PARTIAL)
    if batch := open_batches.filter(tasks__document=document).first():
        message = _("Batch %(number)s counts it as excluded. Put it back once that batch has ended.")
        raise Conflict("batch_open", message, number=batch.number)
    if not lifecycle.restore(document):
        raise Conflict("not_excluded", _("This document is not excluded."))
    audit.record(project, member.user, "document.restored", document=document.pk)
