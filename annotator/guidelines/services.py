"""Changing the guideline and its hard cases."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.guidelines.models import Guideline, HardCase, Reading
from annotator.guidelines.selectors import MAX_LINK_CHARACTERS, current, is_too_large
from annotator.projects import audit
from annotator.projects.access import require
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from extraction.errors import Refused

MAX_TEXT = 200_000
MAX_NOTE = 2000


def mark_seen(member: Member, version: int | None = None) -> None:
    """Note that a member has read a version, by default the current one."""
    if guideline := current(member.project):
        seen = min(version or guideline.version, guideline.version)
        Reading.objects.update_or_create(project=member.project, user=member.user, defaults={"version": seen})


@transaction.atomic
def publish(member: Member, *, text: str, summary: str = "", based_on: int | None = None) -> Guideline:
    """Publish a new version of the guideline.

    `based_on` is the version that was edited, so that two leads cannot overwrite each other unnoticed.
    """
    project = require(member, "lead").project
    if not text.strip():
        raise Refused("blank", _("The guideline is empty. Write something before you publish.")).at(
            field="text"
        )
    if is_too_large(text):
        message = _(
            "Written out, the guideline's links may have %(limit)s characters. Use fewer or shorter ones."
        )
        raise Refused("too_long", message, limit=MAX_LINK_CHARACTERS).at(field="text")
    project.lock()
    text, last = text.replace("\r\n", "\n"), current(project)
    if last and last.text == text:
        return last
    if last and based_on is not None and based_on != last.version:
        message = _("%(name)s has published version %(version)s meanwhile. Read it, then publish again.")
        raise Conflict("guideline_changed", message, name=last.author.username, version=last.version)
    guideline = project.guidelines.create(
        version=last.version + 1 if last else 1, text=text, summary=summary, author=member.user
    )
    mark_seen(member)
    audit.record(project, member.user, "guideline.published", version=guideline.version)
    return guideline


@transaction.atomic
def add_hard_case(member: Member, document: Document, *, note: str = "") -> HardCase:
    """Make an adjudicated pool document a hard case."""
    require(member, "check")
    if document.split != Document.Split.POOL:
        raise Conflict("not_in_pool", _("Dev and gold documents cannot be hard cases. Choose another."))
    ruling = document.annotations.filter(purpose="adjudicate").order_by("id").last()
    if ruling is None:
        raise Conflict("not_adjudicated", _("Only an adjudicated document can be a hard case."))
    details = {"project": member.project, "annotation": ruling, "note": note, "author": member.user}
    case, _new = HardCase.objects.update_or_create(document=document, defaults=details)
    audit.record(member.project, member.user, "hard_case.added", document=document.pk)
    return case


@transaction.atomic
def remove_hard_case(member: Member, case: HardCase) -> None:
    """Remove a hard case; its document stays as it is."""
    audit.record(require(member, "lead").project, member.user, "hard_case.removed", document=case.document_id)
    case.delete()
