"""The Celery app. Its one task is annotator.jobs.tasks.look_at."""

import os
import warnings

from celery import Celery, signals
from celery.exceptions import SecurityWarning

from extraction.process import keep_freed_memory

os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.site.settings")
os.environ["CELERY_SKIP_CHECKS"] = "1"  # Django's, for which each worker would load every view
# Celery warns root about pickle, which it does not accept here.
warnings.filterwarnings("ignore", category=SecurityWarning)
app = Celery("quandian", include=["annotator.jobs.tasks"])
app.config_from_object("django.conf:settings", namespace="CELERY")


def _keep_our_logging(**details: object) -> None:
    """With a receiver, Celery sets up no logs of its own, which would quote exceptions."""


def _prepare_for_fits(**details: object) -> None:
    """The quick learner, the learning curve and the search for label errors train inside a worker."""
    keep_freed_memory()


signals.setup_logging.connect(_keep_our_logging)
signals.worker_init.connect(_prepare_for_fits)
