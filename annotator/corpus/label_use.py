"""A label in use is removed only once its user has seen what depends on it."""

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.models import Annotation
from annotator.corpus.selectors import pages, published
from annotator.projects import audit
from annotator.projects.label_changes import retire_label
from annotator.projects.labels import label_set
from annotator.projects.models import Label
from annotator.web.errors import Conflict

# For each kind of label: the column that holds its marks, and what tells two of them apart.
_COLUMNS = {
    "entity": ("entities", ("start", "end")),
    "relation": ("relations", ("head", "tail")),
    "category": ("categories", ()),
}


def label_use(label: Label) -> int:
    """Count the marks with this label in anyone's work. The same one in several revisions counts once."""
    ids = {pk for pk, name in label_set(label.project).names.items() if name == label.name}
    column, ends = _COLUMNS[label.kind]
    uses = 0
    for page in pages(published(label.project).filter(final__isnull=False).values_list("id"), 2000):
        revisions = Annotation.objects.filter(document__in=[pk for (pk,) in page]).values_list(
            "document", column
        )
        uses += len(
            {(pk, *map(row.get, ends)) for pk, rows in revisions for row in rows if row["label"] in ids}
        )
    return uses


def delete_label(
    label: Label, *, actor: User, confirm: bool = False, merge_into: Label | None = None
) -> None:
    """Delete or merge a label. One that is in use needs `confirm`, or a label to merge into."""
    if not (confirm or merge_into) and (uses := label_use(label)):
        message = _("%(name)s is used %(count)s times. Confirm the deletion, or merge it into another label.")
        raise Conflict("label_in_use", message, name=label.name, count=uses).at(field="confirm")
    backfill = label.project.batches.filter(kind="backfill", closed=None).first()
    if (
        merge_into and backfill and backfill.gated
    ):  # its marks of a merged label could no longer be told apart
        message = _("Batch %(number)s is a backfill that is still open. Finish or cancel it, then merge.")
        raise Conflict("backfill_open", message, number=backfill.number)
    with transaction.atomic():
        retire_label(label, merge_into=merge_into)
        audit.record(
            label.project, actor, "label.removed", name=label.name, merged_into=merge_into and merge_into.name
        )
