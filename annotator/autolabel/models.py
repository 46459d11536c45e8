from django.db import models

from annotator.accounts.models import User
from annotator.corpus.models import Document
from annotator.projects.models import Project


class MachineAnswer(models.Model):
    """What the latest labeller to read a document would answer. Derived, and kept so that a stopped job resumes."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    labeller = models.CharField(max_length=32)  # `Labeller.key`
    answer = models.JSONField(
        null=True
    )  # `Marks`. None: it may not be read, or lacks something that is required
    outlook = models.JSONField()
    # The outlook's two sums, by which the database puts documents in order.
    marks = models.FloatField()
    expected = models.FloatField()

    class Meta:
        indexes = (models.Index(fields=["project", "labeller"]),)


class Rounds(models.Model):
    """A lead's order to go on until the pool is empty: people label, the model retrains, and takes what it can."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="rounds")
    creator = models.ForeignKey(User, models.PROTECT, related_name="+")
    max_error = models.FloatField()
    size = models.PositiveIntegerField()  # documents for people in a round
    running = models.BooleanField(default=True)
    problem = models.JSONField(null=True)  # a Refused: why they stopped before the end
    started = models.DateTimeField()
