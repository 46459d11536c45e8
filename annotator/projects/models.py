import uuid
from typing import Literal

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotator.accounts.models import User
from annotator.projects.options import Options
from extraction.records import MAX_LABEL

Permission = Literal["label", "check", "lead", "admin"]


class Project(models.Model):
    class Mode(models.TextChoices):
        SOLO = "solo", _("Solo: what you submit is final")
        TEAM = "team", _("Team: batches are checked before they are accepted")

    name = models.CharField(max_length=100, unique=True)
    description = models.TextField(blank=True)
    mode = models.CharField(max_length=8, choices=Mode)
    settings = models.JSONField(default=dict)  # only those that were set; read `options`
    archived = models.BooleanField(default=False)  # then it is only read; see archive.py
    # Nobody can reach it, and its rows are on their way out; see actions/project_deletion.py.
    deleted = models.BooleanField(default=False)
    # Changes whenever labels or rules do, so that each process can cache them and still be current.
    stamp = models.UUIDField(default=uuid.uuid4)
    created = models.DateTimeField(auto_now_add=True)

    def __str__(self) -> str:
        return self.name

    @property
    def solo(self) -> bool:
        return self.mode == self.Mode.SOLO

    @property
    def options(self) -> Options:
        return Options.from_stored(self.settings)

    def restamp(self) -> None:
        """Mark the labels or the rules as changed, so that every process reads them again."""
        self.stamp = uuid.uuid4()
        self.save(update_fields=["stamp"])

    def lock(self) -> None:
        """Wait, inside a transaction, for others who change this project's labels, splits or batches."""
        Project.objects.select_for_update(no_key=True).filter(pk=self.pk).values_list("pk").get()


class Member(models.Model):
    class Role(models.TextChoices):
        ANNOTATOR = "annotator", _("Annotator")
        CHECKER = "checker", _("Checker")
        LEAD = "lead", _("Lead")
        ADMIN = "admin", _("Admin")

    project = models.ForeignKey(Project, models.CASCADE, related_name="members")
    user = models.ForeignKey(User, models.PROTECT, related_name="memberships")
    role = models.CharField(max_length=12, choices=Role)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "user"], name="one_role_a_person"),)

    @property
    def permissions(self) -> tuple[Permission, ...]:
        """Each role may do what the one before it may, and one thing more."""
        ladder: tuple[Permission, ...] = ("label", "check", "lead", "admin")
        return ladder[: self.Role.values.index(self.role) + 1]

    def may(self, permission: Permission) -> bool:
        """Say whether the role has a permission."""
        return permission in self.permissions


class Label(models.Model):
    """Annotations hold label ids. A deleted or merged label stays as a row, so they are never rewritten."""

    class Kind(models.TextChoices):
        ENTITY = "entity", _("Entity")
        RELATION = "relation", _("Relation")
        CATEGORY = "category", _("Category")  # of the whole document

    project = models.ForeignKey(Project, models.CASCADE, related_name="labels")
    kind = models.CharField(max_length=8, choices=Kind, default=Kind.ENTITY)
    name = models.CharField(max_length=MAX_LABEL)
    former_names = models.JSONField(default=list)  # so that an old file does not bring them back
    description = models.TextField(blank=True)
    color = models.CharField(max_length=7)
    key = models.CharField(max_length=1, blank=True)
    group = models.CharField(max_length=MAX_LABEL, blank=True)
    examples = models.TextField(blank=True)  # one a line
    attributes = models.JSONField(default=list)  # of attributes.Attribute
    # For a relation: the ids of the labels that each end may have. None listed: any.
    heads = models.JSONField(default=list)
    tails = models.JSONField(default=list)
    # For a category, and the same throughout its group: a document may have several, and must have one.
    multiple = models.BooleanField(default=False)
    required = models.BooleanField(default=False)
    active = models.BooleanField(default=True)
    merged_into = models.ForeignKey("self", models.RESTRICT, null=True, related_name="+")

    class Meta:
        constraints = (
            models.UniqueConstraint(
                fields=["project", "kind", "name"], condition=Q(active=True), name="one_label_a_name"
            ),
        )

    def __str__(self) -> str:
        return self.name


class CodeList(models.Model):
    """The codes that the code attributes of one name pick from. A new upload is a new row."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="code_lists", db_index=False)
    attribute = models.CharField(max_length=MAX_LABEL)
    size = models.PositiveIntegerField()
    entries = models.TextField()  # one a line: the code, its name and its synonyms, between tabs

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "attribute"], name="one_list_an_attribute"),
        )


class AuditEntry(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, null=True, related_name="+")
    # None: the server or a command.
    actor = models.ForeignKey(User, models.PROTECT, null=True, related_name="+")
    action = models.CharField(max_length=40)  # such as batch.accepted
    details = models.JSONField(default=dict)
    created = models.DateTimeField(auto_now_add=True)
