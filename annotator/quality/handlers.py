from django.utils.translation import gettext_lazy as _

from annotator.jobs.registry import KINDS, TRAINING_QUEUE, JobKind
from annotator.quality.final_acceptance import final_acceptance
from annotator.quality.label_errors import find_label_errors
from annotator.quality.outputs import FinalResult, ReviewTasksMade

KINDS["final_acceptance"] = JobKind(
    _("Final acceptance"),
    final_acceptance,
    FinalResult,
    {"scoring": _("Scoring documents")},
    "quality/final_result.html",
    "admin",
)
KINDS["doubt"] = JobKind(
    _("Search for likely errors"),
    find_label_errors,
    ReviewTasksMade,
    {"training": _("Training")},
    "quality/doubt_result.html",
    queue=TRAINING_QUEUE,
)
