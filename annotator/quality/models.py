from django.db import models

from annotator.accounts.models import User
from annotator.jobs.models import Job
from annotator.learning.models import ModelVersion
from annotator.projects.models import Project

GATED = ("strict", "categories")  # the parts of the scores that must each meet the target


class Seal(models.Model):
    """The gold set at the moment an admin fixed it. More gold needs a new seal."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="seals")
    revisions = models.JSONField()  # the ids of its documents' final revisions
    held = models.PositiveIntegerField()  # near-duplicates, as previewed
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)


class FinalAcceptance(models.Model):
    """One use of the gold set. The row is made with its target before any score exists, and is never deleted."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="final_acceptances")
    seal = models.ForeignKey(Seal, models.CASCADE, related_name="+")
    version = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")
    number = models.PositiveIntegerField()  # the version's
    target = models.FloatField()  # strict F1
    use = models.PositiveIntegerField()  # which use of the project's gold set this was
    scores = models.JSONField(null=True)  # totals only
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    @property
    def f1(self) -> float | None:
        """The lower of the F1 on entities and that on categories: as at a batch's gates, each must pass."""
        scores = self.scores or {}
        parts = (scores[name]["f1"] for name in GATED if name in scores)
        return min((f1 for f1 in parts if f1 is not None), default=None)

    @property
    def passed(self) -> bool | None:
        return None if self.scores is None else (self.f1 or 0) >= self.target


class Fix(models.Model):
    """One wording, relabelled by a lead in several accepted documents."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="fixes")
    wording = models.TextField()
    label = models.CharField(max_length=100, blank=True)  # its name then; none: the entities were removed
    revisions = models.JSONField()  # [document, the revision before, the one after]
    undone = models.BooleanField(default=False)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
