from django.utils.translation import gettext_lazy as _

from annotator.jobs.registry import KINDS, PERIODIC, TRAINING_QUEUE, JobKind
from annotator.learning.active.backfill import scan_for_backfill
from annotator.learning.active.feedback import feed_back
from annotator.learning.active.learning_curve import draw_curve
from annotator.learning.active.pool_scores import score_shard
from annotator.learning.active.span_questions import ask_questions
from annotator.learning.active.suggestions import suggest
from annotator.learning.llm.outputs import LlmResult, TryMade
from annotator.learning.llm.runs import suggest_by_llm
from annotator.learning.llm.tries import run_try
from annotator.learning.outputs import (
    BackfillMade,
    DocumentsScored,
    FeedbackResult,
    LearningCurve,
    MethodScores,
    QuestionsMade,
    VersionAdded,
)
from annotator.learning.schedule import Schedule
from annotator.learning.serving.monitors import read_monitors
from annotator.learning.training.method_comparison import compare
from annotator.learning.training.retrain import clear_workrooms, retrain
from annotator.learning.versions.archives import take_upload

STAGES = {
    "snapshot": _("Taking a snapshot"),
    "loading": _("Loading the encoder"),
    "downloading": _("Downloading the encoder"),
    "pretraining": _("Pretraining on the pool"),
    "teacher": _("Training a teacher"),
    "labelling": _("The teacher labels the pool"),
    "student": _("The student reads the pool"),
    "training": _("Training"),
    "exporting": _("Making the fast graph"),
    "comparing": _("Training each method"),
    "storing": _("Storing the model"),
    "evaluating": _("Scoring on the dev set"),
    "scoring": _("Scoring documents"),
    "scanning": _("Looking for candidates"),
    "asking": _("Asking the language model"),
}

KINDS["retrain"] = JobKind(
    _("Retrain"),
    retrain,
    VersionAdded,
    STAGES,
    "learning/results/version.html",
    "admin",
    TRAINING_QUEUE,
    busy_code="already_training",
)
KINDS["upload"] = JobKind(
    _("Model upload"), take_upload, VersionAdded, STAGES, "learning/results/version.html", "admin"
)
KINDS["feedback"] = JobKind(
    _("Feedback"),
    feed_back,
    FeedbackResult,
    STAGES,
    "learning/results/feedback.html",
    busy_code="feedback_open",
)
KINDS["suggest"] = JobKind(
    _("Suggestions"), suggest, DocumentsScored, STAGES, "learning/results/scored.html", announced=False
)
KINDS["shard"] = JobKind(
    _("Scoring documents"),
    score_shard,
    DocumentsScored,
    STAGES,
    "learning/results/scored.html",
    announced=False,
)
KINDS["questions"] = JobKind(
    _("One-span questions"), ask_questions, QuestionsMade, STAGES, "learning/results/questions.html"
)
KINDS["backfill"] = JobKind(
    _("Backfill"), scan_for_backfill, BackfillMade, STAGES, "learning/results/backfill.html"
)
KINDS["llm"] = JobKind(_("LLM suggestions"), suggest_by_llm, LlmResult, STAGES, "learning/results/llm.html")
KINDS["llm-try"] = JobKind(_("LLM try"), run_try, TryMade, STAGES, "learning/results/llm_try.html")
KINDS["curve"] = JobKind(
    _("Learning curve"), draw_curve, LearningCurve, STAGES, "learning/results/curve.html"
)
KINDS["compare"] = JobKind(
    _("Compare methods"),
    compare,
    MethodScores,
    STAGES,
    "learning/results/compare.html",
    "admin",
    TRAINING_QUEUE,
)
PERIODIC.extend([Schedule().look, read_monitors, clear_workrooms])
