from django.utils.translation import gettext_lazy as _

from annotator.jobs.registry import KINDS, PERIODIC, TRAINING_QUEUE, Kind
from annotator.learning.feedback import feed_back
from annotator.learning.retraining import retrain
from annotator.learning.suggesting import suggest, suggest_where_due

_SCORING = {"scoring": _("Scoring documents")}
_TRAINING = {
    "snapshot": _("Taking a snapshot"),
    "loading": _("Loading the encoder"),
    "downloading": _("Downloading the encoder"),
    "training": _("Training"),
    "storing": _("Storing the model"),
}

KINDS["retrain"] = Kind(
    _("Retrain"), retrain, _TRAINING, "learning/retrain_result.html", "admin", TRAINING_QUEUE
)
KINDS["feedback"] = Kind(_("Feedback"), feed_back, _SCORING, "learning/feedback_result.html")
KINDS["suggest"] = Kind(_("Suggestions"), suggest, _SCORING, "learning/suggest_result.html")
PERIODIC.append(suggest_where_due)
