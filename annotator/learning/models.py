from urllib.parse import urlsplit

from django.db import models
from django.db.models import Q
from django.utils.translation import gettext_lazy as _

from annotator.corpus.models import Document, Snapshot
from annotator.jobs.models import Job
from annotator.projects.models import Label, Project
from annotator.workflow.models import Task
from extraction.quality.scores import main_tally

ENOUGH_MARKS = 150  # entities and categories in dev; on fewer, F1 is easily 0.07 off


class ModelVersion(models.Model):
    """The row is made last, so its folder is always whole."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="model_versions")
    number = models.PositiveIntegerField()
    snapshot = models.ForeignKey(Snapshot, models.RESTRICT, null=True, related_name="+")  # none: uploaded
    job = models.ForeignKey(Job, models.SET_NULL, null=True, related_name="+")
    folder = models.CharField(max_length=200)
    card = models.JSONField()  # the folder's quandian.json: recipe, seed, scores
    label_ids = models.JSONField()  # for the entity names in the folder, so that a rename needs no retrain
    relation_ids = models.JSONField(default=dict)
    category_ids = models.JSONField(default=dict)
    recipe_name = models.CharField(max_length=100, blank=True)  # a preset's or a saved recipe's
    dev_digest = models.CharField(max_length=64, blank=True)  # of the dev set that its card's scores are on
    serving = models.BooleanField(default=False)
    served = models.DateTimeField(null=True)  # when it was last promoted; none once it has been rolled back
    created = models.DateTimeField(auto_now_add=True)

    class Meta:
        constraints = (
            models.UniqueConstraint(fields=["project", "number"], name="one_version_a_number"),
            models.UniqueConstraint(fields=["project"], condition=Q(serving=True), name="one_serving_model"),
        )

    @property
    def f1(self) -> float | None:
        """On its dev set, over entities and categories. None if that had neither."""
        tally = main_tally(self.card["scores"])
        return tally.f1 if tally.expected else None

    @property
    def dev_is_small(self) -> bool:
        return main_tally(self.card["scores"]).expected < ENOUGH_MARKS


class Evaluation(models.Model):
    """How a version did on dev. Large, so apart from its row. It holds offsets, never text."""

    version = models.OneToOneField(ModelVersion, models.CASCADE, primary_key=True, related_name="evaluation")
    report = models.JSONField()  # scores, by metadata too; the rules' score; reliability
    errors = models.JSONField()
    outcomes = models.JSONField()  # by label id, for thresholds
    profile = models.JSONField()  # for the monitors


class SavedRecipe(models.Model):
    project = models.ForeignKey(Project, models.CASCADE, related_name="recipes")
    name = models.CharField(max_length=100)
    options = models.JSONField()  # as extraction.models.presets.parse_recipe takes them
    chosen = models.BooleanField(default=False)  # used when a retrain names no recipe

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "name"], name="one_recipe_a_name"),)


class LabelAim(models.Model):
    """What a lead wants of a label's predictions. Its threshold follows from a sweep on dev."""

    class Aim(models.TextChoices):
        BALANCED = "balanced", _("A miss and a false hit cost the same")
        RECALL = "recall", _("A miss costs more")
        PRECISION = "precision", _("A false hit costs more")

    label = models.OneToOneField(Label, models.CASCADE, primary_key=True, related_name="+")
    aim = models.CharField(max_length=10, choices=Aim)
    precision = models.FloatField(null=True)  # to hold; it overrides the aim


class QuickFit(models.Model):
    """The latest fit of the quick learner. The head itself lives only in a worker's memory."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="quick_fits")
    last_annotation = models.BigIntegerField()  # the newest that it could have read
    documents = models.PositiveIntegerField()
    f1 = models.FloatField(null=True)
    calibrated = models.BooleanField(default=False)
    rival = models.ForeignKey(ModelVersion, models.SET_NULL, null=True, related_name="+")  # serving then
    rival_f1 = models.FloatField(null=True)  # on the same documents of dev
    error = models.JSONField(null=True)  # a Refused: why there is no fit
    no_encoder = models.JSONField(null=True)  # a Refused: why a feature CRF stood in
    created = models.DateTimeField(auto_now_add=True)

    @property
    def wins(self) -> bool:
        return not self.error and (self.rival_id is None or (self.f1 or 0) > (self.rival_f1 or 0))


class Scored(models.Model):
    """What the latest model to read a document was unsure of."""

    document = models.OneToOneField(Document, models.CASCADE, primary_key=True, related_name="+")
    project = models.ForeignKey(Project, models.CASCADE, related_name="+", db_index=False)
    scorer = models.BigIntegerField()  # the id of a model version, or of a fit of the quick learner
    quick = models.BooleanField(default=False)  # which of the two
    doubt = models.FloatField()  # 0 outside the band
    guesses = models.JSONField()  # [wording, label, chance] of entities, attributes, relations and categories
    in_band = models.JSONField()  # entities, for one-span questions

    class Meta:
        indexes = (models.Index(fields=["project", "scorer", "doubt"]),)


class LiveSample(models.Model):
    """A feedback batch's random document, and what the model said before anyone had labelled it."""

    task = models.OneToOneField(Task, models.CASCADE, primary_key=True, related_name="+")
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    entities = models.JSONField()  # and categories, whose rows have no offsets


class LiveText(models.Model):
    """A text from `predict`, on its way into the pool."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    fingerprint = models.BigIntegerField()
    text = models.TextField()  # emptied once it has been handed over; the row counts against the cap
    picked = models.CharField(max_length=10)
    waiting = models.BooleanField(default=True, db_index=True)

    class Meta:
        constraints = (models.UniqueConstraint(fields=["project", "fingerprint"], name="one_live_text"),)


class TrafficCount(models.Model):
    """The counts of some `predict` calls, until there are enough to judge."""

    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="+")
    texts = models.PositiveIntegerField()
    counts = models.JSONField()


class MonitorReading(models.Model):
    version = models.ForeignKey(ModelVersion, models.CASCADE, related_name="readings")
    texts = models.PositiveIntegerField()
    findings = models.JSONField()  # extraction.drift.Finding, by monitor
    created = models.DateTimeField(auto_now_add=True)


class LlmEndpoint(models.Model):
    """A language model that a site admin has named. No text goes to it until a project's admin picks it."""

    name = models.CharField(max_length=100, blank=True)
    url = models.CharField(max_length=500)
    model = models.CharField(max_length=200)
    key = models.CharField(max_length=500, blank=True)
    extra = models.JSONField(default=dict)  # more fields for each request's body
    daily_requests = models.PositiveIntegerField(default=1000)  # for each project
    parallel = models.PositiveSmallIntegerField(default=4)  # requests at once, for each job
    texts_per_request = models.PositiveSmallIntegerField(default=8)
    characters_per_request = models.PositiveIntegerField(default=600)

    def __str__(self) -> str:
        return self.name or self.model

    @property
    def host(self) -> str:
        return urlsplit(self.url).hostname or ""


class LlmSetup(models.Model):
    """Which language model a project uses, and what its lead tells it."""

    project = models.OneToOneField(Project, models.CASCADE, primary_key=True, related_name="llm")
    endpoint = models.ForeignKey(LlmEndpoint, models.SET_NULL, null=True, related_name="+")
    instructions = models.TextField(blank=True)


class LlmPrompt(models.Model):
    """One way of asking one model. A suggestion's `version` is the id of the prompt that it answers."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="llm_prompts")
    digest = models.CharField(max_length=64)
    model = models.CharField(max_length=200)
    instructions = models.TextField(blank=True)
    covered = models.JSONField()  # the ids of the labels that it asks about


class LlmTry(models.Model):
    """How a prompt did on labelled documents. It holds offsets, never text."""

    prompt = models.ForeignKey(LlmPrompt, models.CASCADE, related_name="+")
    on_dev = models.BooleanField()
    scores = models.JSONField()
    answers = models.JSONField()  # [document id, its marks]; no marks where no reply was usable
    tokens = models.PositiveBigIntegerField()
    cached = models.PositiveIntegerField()  # replies, which took no tokens
    created = models.DateTimeField(auto_now_add=True)


class LlmRequest(models.Model):
    """Both the cache and the budget's count."""

    project = models.ForeignKey(Project, models.CASCADE, related_name="+")
    digest = models.CharField(max_length=64, db_index=True)
    reply = models.TextField(null=True)  # none: it was not usable, or must not be stored
    created = models.DateTimeField(auto_now_add=True, db_index=True)
