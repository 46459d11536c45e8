from datetime import datetime

from django.db import models
from django.db.models import Q
from django.utils import timezone
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User
from annotator.corpus.models import Annotation, Document
from annotator.projects.labels import Marks
from annotator.projects.models import Project
from annotator.projects.options import Options


class Batch(models.Model):
    """Work that is checked, and accepted or returned, together. Only batches/transitions.py changes its state."""

    class Kind(models.TextChoices):
        REGULAR = "regular", _("Regular")
        PILOT = "pilot", _("Pilot")
        GOLD = "gold", _("Gold set")
        FEEDBACK = "feedback", _("Feedback")
        IMPORTED = "imported", _("Imported work")  # labelled elsewhere, and spot-checked here
        OPINIONS = "opinions", _("Disputes")  # opinions from an import or an overridden batch, to adjudicate
        QUESTIONS = "questions", _("One-span questions")
        BACKFILL = "backfill", _("Backfill")
        MACHINE = "machine", _("Machine batch")  # accepted only if its sample proves its error rate

    class State(models.TextChoices):
        LABELLING = "labelling", _("Labelling")
        CHECKING = "checking", _("Checking")
        RETURNED = "returned", _("Returned")
        ACCEPTED = "accepted", _("Accepted")
        CANCELLED = "cancelled", _("Cancelled")

    OPEN = (State.LABELLING, State.CHECKING, State.RETURNED)
    DOUBLED = (Kind.PILOT, Kind.GOLD, Kind.OPINIONS)  # labelled twice throughout, and ended by adjudication

    ALREADY_LABELLED = (Kind.IMPORTED, Kind.OPINIONS, Kind.MACHINE)  # their label tasks are born done
    PARTIAL = (
        Kind.QUESTIONS,
        Kind.BACKFILL,
    )  # they ask about part of a document, and never change its status
    AFTER_A_PILOT = (Kind.REGULAR, Kind.FEEDBACK, *PARTIAL)
    DOUBTFUL = (Kind.FEEDBACK, Kind.QUESTIONS)  # a model picked hard cases for them, so their bars are lower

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
    due = models.DateField(null=True)
    where = models.JSONField(default=dict)  # the metadata that its documents were chosen by
    plan = models.JSONField(default=dict)  # a machine batch's `labeller`, `max_error` and `looks`
    experts_only = models.BooleanField(default=False)  # its opinions go only to people chosen by name
    # Returned with no unchecked document left, so no new round could test it. A lead must decide.
    exhausted = models.BooleanField(default=False)
    overrider = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    override_reason = models.TextField(blank=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "number"], name="one_batch_a_number"),)

    def __str__(self) -> str:
        return gettext("Batch %(number)s") % {"number": self.number}

    @classmethod
    def locked(cls, pk: int) -> Batch:
        """Read a batch as it is now, and keep others from moving it until the transaction ends."""
        return cls.objects.select_for_update(no_key=True, of=["self"]).select_related("project").get(pk=pk)

    @property
    def options(self) -> Options:
        return Options.from_stored(self.settings)

    def round_tasks(self) -> models.QuerySet[Task]:
        """Select the tasks of the current round, but for those that were withdrawn."""
        return self.tasks.filter(round=self.round).exclude(state=Task.State.CANCELLED)

    @property
    def is_open(self) -> bool:
        return self.state in self.OPEN

    @property
    def gated(self) -> bool:
        """In a solo project a submit is final. Only imported work and a machine's is checked there."""
        return not self.project.solo or self.kind in self.ALREADY_LABELLED

    @property
    def overdue(self) -> bool:
        return self.is_open and self.due is not None and self.due < timezone.localdate()

    @property
    def min_agreement(self) -> float:
        options = self.options
        return options.feedback_min_agreement if self.kind in self.DOUBTFUL else options.min_agreement

    @property
    def max_error_rate(self) -> float:
        if self.kind == self.Kind.MACHINE:
            return float(self.plan["max_error"])
        options = self.options
        return options.feedback_max_error_rate if self.kind in self.DOUBTFUL else options.max_error_rate


class Waiver(models.Model):
    """A lead's decision that regular batches need no pilot."""

    project = models.OneToOneField(Project, models.CASCADE, related_name="waiver")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    reason = models.TextField()
    created = models.DateTimeField(auto_now_add=True)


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
    """One piece of human work on one document. What each purpose means is in purposes/."""

    class Purpose(models.TextChoices):
        LABEL = "label", _("Annotating")
        REWORK = "rework", _("Rework")
        CHECK = "check", _("Spot check")
        ADJUDICATE = "adjudicate", _("Adjudication")
        VERIFY = "verify", _("One-span question")
        SPAN_CHECK = "span_check", _("Spot check of a one-span answer")
        BACKFILL = "backfill", _("Backfill")
        FILL_CHECK = "fill_check", _("Spot check of a backfill")
        REVIEW = "review", _("Review")  # of accepted work that a model doubts
        QUALIFY = "qualify", _("Qualification")
        KNOWN = "known", _("Known answer")  # shown as a label task
        CORRECT = "correct", _("A lead's correction")

    OPINIONS = (Purpose.LABEL, Purpose.REWORK)
    CHECKS = (Purpose.CHECK, Purpose.SPAN_CHECK, Purpose.FILL_CHECK)
    TESTS = (Purpose.QUALIFY, Purpose.KNOWN)  # they test the person, and store no annotation

    class State(models.TextChoices):
        OPEN = "open"
        PARKED = "parked"  # waits for a lead: it has a question, or was skipped twice
        AT_HAND = "at_hand"  # a lead opened its document from a list: it is in no queue, and has no lease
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
    document = models.ForeignKey(Document, models.CASCADE, related_name="tasks", db_index=False)
    purpose = models.CharField(max_length=12, choices=Purpose, default=Purpose.LABEL)
    second = models.BooleanField(default=False)  # a second opinion, which never becomes the final revision

    # Shown with no suggestions: two people who accept the same ones agree for the wrong reason.
    blind = models.BooleanField(default=False)
    reason = models.CharField(max_length=12, blank=True)  # why its document was picked: random or doubtful
    focus = models.JSONField(null=True)  # what a verify or backfill task asks about; or rework's hints
    proposal = models.JSONField(null=True)  # entities: the weighted vote on a dispute, or a model's doubts
    counts = models.JSONField(null=True)  # what a check or a test found, fixed when it was submitted
    priority = models.PositiveSmallIntegerField(choices=Priority, default=Priority.FIRST_OPINION)
    # What is checked or reworked.
    based_on = models.ForeignKey(Annotation, models.CASCADE, null=True, related_name="+")

    # In a batch of questions or of backfill: the task whose answer this one checks or does again.
    follows = models.ForeignKey("self", models.CASCADE, null=True, related_name="+", db_index=False)
    shown_batch = models.BigIntegerField(null=True)  # the batch that a known answer passes for a task of
    # Only they get it.
    assignee = models.ForeignKey(User, models.PROTECT, null=True, related_name="+", db_index=False)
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
            # With the batch, or SQLite takes the index above, and reads the whole batch for each task.
            models.Index(fields=["document", "batch"], name="tasks_of_a_document"),
            models.Index(fields=["follows"], condition=Q(follows__isnull=False), name="follow_ups"),
        )


class Assignment(models.Model):
    """A task as it was handed to one person. It outlives the lease, so a late submit is still theirs."""

    task = models.ForeignKey(Task, models.CASCADE, related_name="assignments", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)
    started = models.DateTimeField()
    offered = models.JSONField(default=list)  # the entities that the editor started from
    offered_relations = models.JSONField(default=list)
    offered_categories = models.JSONField(default=list)
    draft = models.JSONField(null=True)  # {entities, relations, categories}, as an annotation holds them
    # So that a second tab cannot overwrite it unnoticed.
    draft_version = models.PositiveIntegerField(default=0)
    # Time at work up to the last sign of it. `started` is that sign: the hand-out, or the latest draft.
    seconds = models.FloatField(default=0)
    skipped = models.BooleanField(default=False)  # the task never comes to this person again

    class Meta:
        db_table = "workflow_turn"
        constraints = (models.UniqueConstraint(fields=["task", "user"], name="one_turn_a_person"),)

    @property
    def offered_marks(self) -> Marks:
        return Marks(self.offered, self.offered_relations, self.offered_categories)

    def seconds_until(self, now: datetime, idle_seconds: int) -> float:
        """Count the time at work. A pause counts only up to the idle limit."""
        return self.seconds + min((now - self.started).total_seconds(), idle_seconds)


class Exposure(models.Model):
    """A person was shown a document's answers outside any task, so they can give no blind opinion on it."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="+", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+", db_index=False)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["document", "user"], name="one_exposure_a_person"),)


class Correction(models.Model):
    """One thing that a spot check changed."""

    class Kind(models.TextChoices):
        BOUNDARY = "boundary", _("Boundary")
        LABEL = "label", _("Label")
        ATTRIBUTE = "attribute", _("Attribute")
        MISSED = "missed", _("Missed")
        SPURIOUS = "spurious", _("Spurious")
        RELATION = "relation", _("Relation")
        CATEGORY = "category", _("Category")

    class Reason(models.TextChoices):
        SLIP = "slip", _("A slip")
        GUIDELINE = "guideline", _("Against the guideline")
        SUGGESTION = "suggestion", _("Trusted a wrong suggestion")
        KNOWLEDGE = "knowledge", _("Needs knowledge of the field")
        OTHER = "other", _("Other")

    class Appeal(models.TextChoices):
        OPEN = "open", _("Appealed")
        UPHELD = "upheld", _("Appeal upheld")
        REJECTED = "rejected", _("Appeal rejected")

    task = models.ForeignKey(Task, models.CASCADE, related_name="corrections")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # of the error
    kind = models.CharField(max_length=10, choices=Kind)
    before = models.JSONField(default=list)  # one entity or category, or none; for a relation, its head
    after = models.JSONField(default=list)  # and its tail
    reason = models.CharField(max_length=10, choices=Reason, blank=True)
    comment = models.TextField(blank=True)
    guideline_fault = models.BooleanField(default=False)
    appeal = models.CharField(max_length=8, choices=Appeal, blank=True)
    appeal_text = models.TextField(blank=True)
    judge = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    ruling = models.TextField(blank=True)

    @property
    def counts_as_error(self) -> bool:
        return not self.guideline_fault and self.appeal != self.Appeal.UPHELD


class Qualification(models.Model):
    """Where a newcomer stands. Someone with no row has not been offered work yet."""

    class State(models.TextChoices):
        TESTING = "testing", _("Qualifying")
        PASSED = "passed", _("Qualified")
        FAILED = "failed", _("Did not qualify")
        ADMITTED = "admitted", _("Admitted without a test")

    project = models.ForeignKey(Project, models.CASCADE, related_name="qualifications", db_index=False)
    user = models.ForeignKey(User, models.PROTECT, related_name="+")
    state = models.CharField(max_length=10, choices=State)
    attempt = models.PositiveSmallIntegerField(default=1)  # the round of its tasks
    f1 = models.FloatField(null=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "user"], name="one_qualification_a_person"),
        )
