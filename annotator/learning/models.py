from django.db import models
from django.db.models import Q

from annotator.corpus.models import Snapshot
from annotator.jobs.models import Job
from annotator.projects.models import Project


class ModelVersion(models.Model):
    """The row is made last, so its folder is always whole."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, related_name="+")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    folder = models.CharField(max_length=200)
    card = models.JSONField()  # the folder's quandian.json: recipe, seed, scores
    label_ids = models.JSONField()  # for the names in the folder, so that a rename needs no retrain
    serving = models.BooleanField(default=False)
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "number"], name="one_version_a_number"),
            models.UniqueConstraint(fields=["project"], condition=Q(serving=True), name="one_serving_model"),
        )
