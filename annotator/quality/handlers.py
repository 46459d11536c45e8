from django.utils.translation import gettext_lazy as _

from annotator.jobs.registry import KINDS, TRAINING_QUEUE, Kind
from annotator.quality.doubting import find_doubts
from annotator.quality.final import final_acceptance

KINDS["final_acceptance"] = Kind(
    _("Final acceptance"),
    final_acceptance,
    {"scoring": _("Scoring documents")},
    "quality/final_result.html",
    "admin",
)
KINDS["doubt"] = Kind(
    _("Search for likely errors"),
    find_doubts,
    {"training": _("Training")},
    "quality/doubt_result.html",
    queue=TRAINING_QUEUE,
)
