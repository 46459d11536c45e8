from django.db import models

from annotator.accounts.models import User
from annotator.workflow.models import Task


class Question(models.Model):
    """What an annotator asked a lead about a task, which is parked until they answer."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="questions")
    asker = models.ForeignKey(User, models.PROTECT, related_name="+")
    start = models.PositiveIntegerField(default=0)
    end = models.PositiveIntegerField(default=0)  # 0: it is about the whole document
    text = models.TextField()
    answer = models.TextField(blank=True)
    answerer = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # none: it still waits
    created = models.DateTimeField(auto_now_add=True)
