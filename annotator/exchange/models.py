from django.db import models

from annotator.accounts.models import User
from annotator.corpus.models import Document, Import
from annotator.projects.models import AuditEntry, Project


class Upload(models.Model):
    """A file that waits for its preview or its import. It goes once imported, or after a day."""

    project = models.ForeignKey(Project, models.SET_NULL, null=True, related_name="uploads")
    creator = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    file = models.CharField(max_length=200)
    name = models.CharField(max_length=255)
    created = models.DateTimeField(auto_now_add=True)


class Attachment(models.Model):
    """What an import gave to a document that was already there, so that it can be taken back."""

    origin = models.ForeignKey(Import, models.CASCADE, related_name="attachments")
    document = models.ForeignKey(Document, models.CASCADE, related_name="+")
    annotated = models.BooleanField(default=False)
    moved = models.BooleanField(default=False)  # from the pool to dev
    replaced = models.JSONField(null=True)  # if it made a suggestion: the one before it, or {}


class NumberedSnapshot(models.Model):
    """Accepted work, frozen as a ZIP with its data card. Neither ever changes."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="numbered_snapshots")
    number = models.PositiveIntegerField()
    file = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    card = models.JSONField()
    creator = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "number"], name="one_snapshot_a_number"),)


class Webhook(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="webhooks")
    url = models.CharField(max_length=2000)
    secret = models.CharField(max_length=64)
    events = models.JSONField()
    settled = models.BigIntegerField(default=0)  # audit entries up to this id need no further look
    created = models.DateTimeField(auto_now_add=True)


class Delivery(models.Model):
    webhook = models.ForeignKey(Webhook, models.CASCADE, related_name="deliveries")
    entry = models.ForeignKey(AuditEntry, models.CASCADE, related_name="+")
    attempts = models.PositiveSmallIntegerField(default=0)
    due = models.DateTimeField(null=True, db_index=True)  # none: delivered, or given up
    delivered = models.BooleanField(default=False)
    outcome = models.CharField(max_length=100, blank=True)  # of the latest attempt

    class Meta:
        constraints = (models.UniqueConstraint(fields=["webhook", "entry"], name="one_delivery_an_event"),)
