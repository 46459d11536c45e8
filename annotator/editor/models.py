from django.db import models

from annotator.accounts.models import User
from annotator.workflow.models import Task


class Question(models.Model):
    """What an annotator asked a lead about a task, which is parked until they answer."""

    class Outcome(models.TextChoices):
        """What became of a task that does not come back to its asker, until they have read of it."""

        LABELLED = "labelled"  # by the lead
        EXCLUDED = "excluded"

    task = models.ForeignKey(Task, models.CASCADE, related_name="questions")
    asker = models.ForeignKey(User, models.PROTECT, related_name="+")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)  # 0: it is about the whole document
    text = models.TextField()
    answer = models.TextField(blank=True)
    answerer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # none: it still waits
    outcome = models.CharField(max_length=8, choices=Outcome, blank=True)
    created = models.DateTimeField(auto_now_add=True)
