from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User
from annotator.jobs.models import Job
from annotator.projects.labels import LabelSet, Marks
from annotator.projects.models import Project
from extraction.records import MAX_ID
from extraction.spans import Answer


class Import(models.Model):
    """One attempt to take in a file. Its documents are hidden until this one row says otherwise."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="imports")
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    attempt = models.PositiveSmallIntegerField(default=0)
    name = models.CharField(max_length=255)
    published = models.BooleanField(default=False)
    # The ids of earlier imports that already had some of its documents. None: 0.1.0 made it, and kept no list.
    repeats = models.JSONField(null=True)
    # The gold set that its documents were searched for near-duplicates of, and the last one searched.
    screened_for = models.CharField(max_length=64, blank=True)
    screened_to = models.BigIntegerField(default=0)
    created = models.DateTimeField(auto_now_add=True)


class Document(models.Model):
    """A text, which never changes.

    Only lifecycle.py writes `status`, `review` and `final`, and only splits/assign.py `split` and `model_use`.
    """

    class Split(models.TextChoices):
        POOL = "pool", _("Pool")
        DEV = "dev", _("Dev set")
        GOLD = "gold", _("Gold set")
        HELD = "held", _("Copy of a gold document")
        # Held, but let through to people; never to a learner.
        NEAR_GOLD = "near_gold", _("Close to the gold set")

    class ModelUse(models.TextChoices):
        UNREAD = ""
        READ = "read"  # a model or an LLM has been given it, so it never becomes dev
        KEPT_FOR_DEV = "dev"  # it may still join dev, so no model reads it or makes suggestions on it

    class Status(models.TextChoices):
        UNLABELLED = "unlabelled", _("Unlabelled")
        QUEUED = "queued", _("In the queue")  # unlabelled, and it has a task
        SUBMITTED = "submitted", _("Submitted")
        ACCEPTED = "accepted", _("Accepted")
        EXCLUDED = "excluded", _("Excluded")  # by a lead, as not fit to label
        DIVIDED = "divided", _("Split into passages")  # they stand in for it everywhere

    class Review(models.TextChoices):
        """How it came to be accepted."""

        NONE = "none", _("Not reviewed")
        BATCH = "batch", _("In an accepted batch")
        OVERRIDE = "override", _("By a lead's override")
        IMPORTED = "imported", _("Imported as trusted")
        MACHINE = "machine", _("By a machine, under a check")

    project = models.ForeignKey(Project, models.CASCADE, related_name="documents", db_index=False)
    origin = models.ForeignKey(Import, models.CASCADE, related_name="documents")
    key = models.CharField(max_length=MAX_ID)  # the user's id, or the text's hash and occurrence number
    numeric_key = models.BooleanField(default=False)
    # Gold files have ids of their own, or a gold text that is already in the pool would be skipped and stay there.
    came_as_gold = models.BooleanField(default=False)
    text = models.TextField()
    # A passage is a document with a parent, and `offset` is where it starts in the parent's text.
    parent = models.ForeignKey("self", models.CASCADE, null=True, related_name="passages", db_index=False)
    offset = models.PositiveIntegerField(default=0)
    fingerprint = models.BigIntegerField()  # shared by copies
    meta = models.JSONField(default=dict)
    split = models.CharField(max_length=10, choices=Split, default=Split.POOL)
    model_use = models.CharField(max_length=4, choices=ModelUse, blank=True, default=ModelUse.UNREAD)
    status = models.CharField(max_length=10, choices=Status, default=Status.UNLABELLED)
    review = models.CharField(max_length=8, choices=Review, blank=True)
    final = models.ForeignKey("Annotation", models.SET_NULL, null=True, related_name="+", db_index=False)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "key", "came_as_gold"], name="one_document_an_id"),
        )
        indexes = (
            models.Index(fields=["project", "id"]),
            models.Index(fields=["project", "status", "id"]),
            models.Index(fields=["project", "split"]),
            models.Index(fields=["project", "fingerprint"]),
            # Without the nulls, which most rows have when they are imported.
            models.Index(fields=["parent"], condition=models.Q(parent__isnull=False), name="passages"),
            models.Index(fields=["final"], condition=models.Q(final__isnull=False), name="finals"),
        )

    @property
    def is_for_scoring(self) -> bool:
        """Whether models are, or may be, scored on it. Its labels must then owe nothing to their suggestions."""
        return self.split != self.Split.POOL or self.model_use == self.ModelUse.KEPT_FOR_DEV


class NearDevSearch(models.Model):
    """The labelled documents that were found close to one dev set. Derived: an export without it is only slower."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="+")
    dev_mark = models.CharField(max_length=64)
    searched_to = models.BigIntegerField()  # documents whose final revision has a later id were not searched
    found = models.JSONField()


class SearchBlock(models.Model):
    """Which short strings may occur in a run of documents. Derived: a search without it is only slower."""

    origin = models.ForeignKey(Import, models.CASCADE, related_name="search_blocks")
    first = models.BigIntegerField()  # document ids, both included
    last = models.BigIntegerField()
    bits = models.BinaryField()


class Annotation(models.Model):
    """One revision of one person's answer for one document. Rows are added, never changed."""

    BY_MACHINE = "machine"  # the purpose of a machine batch's answer, whose `author_name` names its labeller

    document = models.ForeignKey(Document, models.CASCADE, related_name="annotations")
    author = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")  # none: imported
    author_name = models.CharField(max_length=100, blank=True)  # who an imported file says made it
    purpose = models.CharField(max_length=12)  # its task's, "import", "fix" or "machine"
    entities = models.JSONField(default=list)
    relations = models.JSONField(default=list)
    categories = models.JSONField(default=list)
    # Ids of the labels looked for; others are unknown here, not absent.
    covered = models.JSONField(default=list)
    suggested = models.JSONField(default=list)  # the entities that the editor started from
    guideline_version = models.PositiveIntegerField(default=0)  # 0: there was none
    seconds = models.FloatField(null=True)
    created = models.DateTimeField(auto_now_add=True)

    @property
    def marks(self) -> Marks:
        return Marks(self.entities, self.relations, self.categories)

    def answer(self, labels: LabelSet, author: str = "") -> Answer:
        """Read the revision with today's label names."""
        return labels.unpack(*self.marks, author)


class SpanAnswer(models.Model):
    """What one person said about one stretch of a document. It never changes the document's status."""

    document = models.ForeignKey(Document, models.CASCADE, related_name="span_answers")
    author = models.ForeignKey(User, models.PROTECT, related_name="+")
    asked = models.JSONField()  # the span in question: start, end and label id
    entities = models.JSONField()  # that span for a yes, none for a no, others for a fix
    # A checker's answer to a question that someone had answered.
    is_check = models.BooleanField(default=False)
    seconds = models.FloatField(null=True)
    created = models.DateTimeField(auto_now_add=True)


class Snapshot(models.Model):
    """Accepted work at one moment, as a stored JSONL file."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="snapshots")
    file = models.CharField(max_length=200)
    sha256 = models.CharField(max_length=64)
    counts = models.JSONField()  # documents by split
    label_ids = models.JSONField()  # for the entity names in the file, which may be changed later
    created = models.DateTimeField(auto_now_add=True)
