from django.utils.translation import gettext_lazy as _

from annotator.jobs.registry import KINDS, TRAINING_QUEUE, Kind
from annotator.quality.final_acceptance import final_acceptance
from annotator.quality.label_errors import find_doubts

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
