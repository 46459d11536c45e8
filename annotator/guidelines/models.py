from django.db import models

from annotator.accounts.models import User
from annotator.corpus.models import Annotation
from annotator.projects.models import Project


class Guideline(models.Model):
    """One version. Rows are added, never changed."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="guidelines", db_index=False)
    version = models.PositiveIntegerField()
    text = models.TextField()  # Markdown
    summary = models.CharField(max_length=300, blank=True)  # its author's words for what changed
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "version"], name="one_guideline_a_version"),
        )


class Reading(models.Model):
    """The last version that a person has seen."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    version = models.PositiveIntegerField()

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "user"], name="one_reading_a_person"),)


class HardCase(models.Model):
    """An adjudicated document, shown to everyone with its answer."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="hard_cases")
    document = models.OneToOneField("corpus.Document", models.CASCADE, related_name="hard_case")
    annotation = models.ForeignKey(Annotation, models.CASCADE, related_name="+")  # the adjudicator's
    note = models.TextField(blank=True)
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
