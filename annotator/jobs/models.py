from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User
from annotator.projects.models import Project


class Job(models.Model):
    """The truth about a piece of background work. A Celery message only says to look at it."""

    class State(models.TextChoices):
        QUEUED = "queued", _("Queued")
        RUNNING = "running", _("Running")
        DONE = "done", _("Done")
        FAILED = "failed", _("Failed")
        CANCELLED = "cancelled", _("Cancelled")

    OPEN = (State.QUEUED, State.RUNNING)

    project = models.ForeignKey(Project, models.CASCADE, related_name="jobs")
    kind = models.CharField(max_length=20)
    # Jobs of one kind run side by side only in different lanes.
    lane = models.PositiveSmallIntegerField(default=0)
    params = models.JSONField(default=dict)
    creator = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    admins_only = models.BooleanField(default=False)  # its errors or result may quote gold text
    state = models.CharField(max_length=10, choices=State, default=State.QUEUED, db_index=True)
    attempt = models.PositiveSmallIntegerField(default=0)  # every write by a worker is conditional on it
    heartbeat = models.DateTimeField()  # while queued: when its message was last sent
    stage = models.CharField(max_length=20, blank=True)
    progress = models.FloatField(default=0)  # of the stage
    curve = models.JSONField(default=list)  # points to plot while it runs
    result = models.JSONField(null=True)
    error = models.JSONField(null=True)  # a Refused, untranslated
    created = models.DateTimeField(auto_now_add=True)
    finished = models.DateTimeField(null=True)

    class Meta:
        constraints = (
            # So two imports into one project never race over the same ids.
            models.UniqueConstraint(
                fields=["project", "kind", "lane"],
                condition=Q(state="running"),
                name="one_running_job_a_kind",
            ),
        )

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class Worker(models.Model):
    """A sign of life from a worker, as not every broker can be asked for one."""

    name = models.CharField(max_length=200, primary_key=True)
    queue = models.CharField(max_length=20)
    seen = models.DateTimeField()
    free_bytes = models.BigIntegerField(default=0)  # in its data folder
    device = models.CharField(
        max_length=100, blank=True
    )  # what a training worker trains on: a GPU's name, or CPU
