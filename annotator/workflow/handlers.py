from django.utils.translation import gettext_lazy as _

from annotator.corpus.outputs import HeldCounts
from annotator.jobs.registry import KINDS, PERIODIC, JobKind
from annotator.workflow.batches.near_gold import screen, screen_where_due
from annotator.workflow.batches.transitions import advance_idle_batches

KINDS["screening"] = JobKind(
    _("Near-duplicates of gold"),
    screen,
    HeldCounts,
    {"screening": _("Searching the pool")},
    "workflow/screening_result.html",
    "admin",
)
PERIODIC.extend([screen_where_due, advance_idle_batches])
