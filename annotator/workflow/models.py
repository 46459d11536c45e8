from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Document
from annotator.projects.models import Project
from annotator.projects.options import Options


class Batch(models.Model):
    """Its state changes only in transitions.py."""

    class Kind(models.TextChoices):
        REGULAR = "regular", _("Regular")
        PILOT = "pilot", _("Pilot")
        GOLD = "gold", _("Gold set")
        FEEDBACK = "feedback", _("Feedback")

    class State(models.TextChoices):
        LABELLING = "labelling", _("Labelling")
        CHECKING = "checking", _("Checking")
        RETURNED = "returned", _("Returned")
        ACCEPTED = "accepted", _("Accepted")
        CANCELLED = "cancelled", _("Cancelled")

    OPEN = (State.LABELLING, State.CHECKING, State.RETURNED)
    DOUBLED = (Kind.PILOT, Kind.GOLD)  # labelled twice throughout, and ended by adjudication

    project = models.ForeignKey(Project, models.CASCADE, related_name="batches")
    number = models.PositiveIntegerField()
    kind = models.CharField(max_length=10, choices=Kind)
    state = models.CharField(max_length=10, choices=State, default=State.LABELLING, db_index=True)
    size = models.PositiveIntegerField()
    round = models.PositiveSmallIntegerField(default=1)  # a return opens the next
    settings = models.JSONField()  # the project's when it was made, so the bar cannot move under it
    creator = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    created = models.DateTimeField(auto_now_add=True)
    closed = models.DateTimeField(null=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "number"], name="one_batch_a_number"),)

    def __str__(self) -> str:
        return gettext("Batch %(number)s") % {"number": self.number}

    @property
    def options(self) -> Options:
        return Options(**self.settings)

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN


class Verdict(models.Model):
    """The end of a round's checks, with the counts behind it. It never changes."""

    batch = models.ForeignKey(Batch, models.CASCADE, related_name="verdicts")
    round = models.PositiveSmallIntegerField()
    failed = models.JSONField()  # the gates that it failed; none: it passed
    counts = models.JSONField()
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["batch", "round"], name="one_verdict_a_round"),)


class Task(models.Model):
    """One piece of human work on one document."""

    class Purpose(models.TextChoices):
        LABEL = "label", _("Labelling")
        REWORK = "rework", _("Rework")
        CHECK = "check", _("Spot check")
        ADJUDICATE = "adjudicate", _("Adjudication")
        VERIFY = "verify", _("One-span question")
        BACKFILL = "backfill", _("Backfill")

    class State(models.TextChoices):
        OPEN = "open"
        PARKED = "parked"  # waits for a lead: it has a question, or was skipped twice
        DONE = "done"
        CANCELLED = "cancelled"

    UNFINISHED = (State.OPEN, State.PARKED)

    class Priority(models.IntegerChoices):
        """Lower goes first."""

        FINISHING = 0  # checks, adjudication and rework: they hold a batch up
        FIRST_OPINION = 1
        SECOND_OPINION = 2  # last, so that in a team of two each finds the other's documents left

    project = models.ForeignKey(Project, models.CASCADE, related_name="tasks", db_index=False)
    batch = models.ForeignKey(Batch, models.CASCADE, null=True, related_name="tasks", db_index=False)
    round = models.PositiveSmallIntegerField(default=1)
    document = models.ForeignKey(Document, models.CASCADE, related_name="tasks")
    purpose = models.CharField(max_length=12, choices=Purpose, default=Purpose.LABEL)
    second = models.BooleanField(default=False)  # a second opinion, which never becomes the final revision
    reason = models.CharField(max_length=12, blank=True)  # why its document was picked: random or doubtful
    focus = models.JSONField(null=True)  # the entities that a verify or backfill task asks about
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.FIRST_OPINION)
    based_on = models.ForeignKey(
        Annotation, models.CASCADE, null=True, related_name="+"
    )  # what is checked or reworked
    assignee = models.ForeignKey(
        User, models.PROTECT, null=True, related_name="+", db_index=False
    )  # only they get it
    state = models.CharField(max_length=10, choices=State, default=State.OPEN)
    holder = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # once done: who did it
    lease_ends = models.DateTimeField(null=True)
    annotation = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["project", "holder"], condition=Q(state="open"), name="one_lease_a_person"
            ),
        )
        indexes = (
            models.Index(fields=["project", "state", "priority", "id"]),
            models.Index(fields=["batch", "state"]),
        )

    @property
    def blind(self) -> bool:
        """Shown with no suggestions: two people who accept the same ones agree for the wrong reason."""
        doubled = self.batch is not None and self.batch.kind in Batch.DOUBLED
        return self.purpose == self.Purpose.LABEL and (self.second or doubled)


class Turn(models.Model):
    """A task as it was handed to one person. It outlives the lease, so a late submit is still theirs."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="turns", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    started = models.DateTimeField()
    offered = models.JSONField(default=list)  # the entities that the editor started from
    draft = models.JSONField(null=True)  # {entities, relations}, as an annotation holds them
    draft_version = models.PositiveIntegerField(
        default=0
    )  # so that a second tab cannot overwrite it unnoticed
    # Time at work up to the last sign of it. `started` is that sign: the hand-out, or the latest draft.
    seconds = models.FloatField(default=0)
    skipped = models.BooleanField(default=False)  # the task never comes to this person again

    class Meta:
        constraints = (models.UniqueConstraint(fields=["task", "user"], name="one_turn_a_person"),)

    def seconds_until(self, now: datetime, idle_seconds: int) -> float:
        """Time at work. A pause counts only up to the idle limit."""
        return self.seconds + min((now - self.started).total_seconds(), idle_seconds)
