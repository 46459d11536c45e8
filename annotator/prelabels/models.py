import uuid

from django.db import models
from django.utils.translation import gettext_lazy as _

from annotator.corpus.models import Document
from annotator.projects.models import Label, Project


class Rule(models.Model):
    """Rules are matched when a task is served, so a change shows in the very next one."""

    class Kind(models.TextChoices):
        DICTIONARY = "dictionary", _("Dictionary")
        PATTERN = "pattern", _("Pattern")
        STOP = "stop", _("Stop list")
        ATTRIBUTE = "attribute", _("Attribute rule")  # its terms are cues, such as 否认

    project = models.ForeignKey(Project, models.CASCADE, related_name="rules")
    kind = models.CharField(max_length=10, choices=Kind)
    name = models.CharField(max_length=100)
    # None for a stop list, and for an attribute rule that serves every label with its attribute.
    label = models.ForeignKey(Label, models.CASCADE, null=True, related_name="+")
    body = models.TextField()  # the pattern, or a term a line
    size = models.PositiveIntegerField(default=0)  # of a list, in terms
    codes = models.JSONField(default=dict)  # a dictionary's, by term
    sets = models.JSONField(default=dict)  # an attribute rule's values, by attribute
    follows = models.BooleanField(default=False)  # its cue stands after the entities, not before
    fold = models.BooleanField(default=False)
    context = models.JSONField(default=dict)  # the fields of extraction.rules.matcher.Context
    enabled = models.BooleanField(default=True)
    shared = models.BooleanField(default=False)  # the editor adds the wordings that annotators share to it
    stamp = models.UUIDField(default=uuid.uuid4)  # changes with every save

    @property
    def source(self) -> str:
        return f"rules:{self.pk}"


class Suggestion(models.Model):
    """What a machine proposes for a document. It counts for nothing until a person submits it."""

    class Source(models.TextChoices):
        IMPORT = "import"
        MODEL = "model"
        LLM = "llm"

    document = models.ForeignKey(Document, models.CASCADE, related_name="suggestions", db_index=False)
    source = models.CharField(max_length=10, choices=Source)
    version = models.BigIntegerField(default=0)  # the id of the model version that made it
    entities = models.JSONField(default=list)
    relations = models.JSONField(default=list)
    categories = models.JSONField(default=list)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["document", "source"], name="one_suggestion_a_source"),
        )
