from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.learning.inputs import CompareInput, EndpointInput, LlmInput, QuestionsInput, RetrainInput
from annotator.learning.training.method_comparison import TITLES
from annotator.projects.access import memberships
from annotator.projects.models import Member
from annotator.web.forms import Form, number_field
from extraction.models.presets import DEFAULT_COMPARISON, DEFAULT_RECIPE, parse_recipe, recipe_named


def _other_projects(member: Member) -> list[tuple[Any, str]]:
    led = [each.project for each in memberships(member.user) if each.may("lead")]
    return [("", "—"), *((project.pk, project.name) for project in led if project != member.project)]


class RetrainForm(Form):
    recipe = forms.ChoiceField(label=_("Recipe"))
    seed = number_field(RetrainInput, "seed", label=_("Seed"), required=False)
    start_from = forms.TypedChoiceField(
        label=_("Start from the model of"), required=False, coerce=int, empty_value=None
    )
    joint = forms.TypedChoiceField(
        label=_("Train together with"), required=False, coerce=int, empty_value=None
    )

    advanced = ("seed", "start_from", "joint")

    def __init__(
        self, *args: Any, member: Member, recipe_choices: list[dict[str, Any]], **options: Any
    ) -> None:
        super().__init__(*args, **options)
        self.set_choices(
            "recipe", [(o["name"], gettext("%(title)s (about %(minutes)s min)") % o) for o in recipe_choices]
        )
        for name in ("start_from", "joint"):
            self.set_choices(name, _other_projects(member))


class CompareForm(Form):
    methods = forms.MultipleChoiceField(
        label=_("Methods"),
        choices=list(TITLES.items()),
        initial=DEFAULT_COMPARISON,
        widget=forms.CheckboxSelectMultiple,
    )
    shots = forms.TypedMultipleChoiceField(
        label=_("Examples a label"),
        coerce=int,
        choices=[(n, n) for n in (5, 10, 20, 50)],
        initial=[5, 20],
        widget=forms.CheckboxSelectMultiple,
    )
    seeds = number_field(CompareInput, "seeds", label=_("Samples of each size"))
    joint = forms.TypedChoiceField(
        label=_("Related project, for the last three methods"), required=False, coerce=int, empty_value=None
    )
    seq2seq = forms.CharField(
        label=_("Model for the encoder-decoder methods"),
        required=False,
        help_text=_("The default reads only English."),
    )

    advanced = ("seeds", "joint", "seq2seq")

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        self.set_choices("joint", _other_projects(member))
        if not member.user.is_superuser:
            del self.fields["seq2seq"]


_AUTOMATIC = ("", _("As the data suggests"))
_FROZEN_LAYERS = [_AUTOMATIC, *((n, n) for n in range(25)), ("all", _("All"))]
HEADS = {"crf": "CRF", "softmax": "Softmax", "pointer": "GlobalPointer"}


class RecipeForm(Form):
    """The common options. The API takes every one."""

    name = forms.CharField(label=_("Name"), max_length=100)
    chosen = forms.BooleanField(label=_("Use it by default, and for automatic retrains"), required=False)
    head = forms.TypedChoiceField(
        label=_("Head"),
        required=False,
        empty_value=None,
        choices=[_AUTOMATIC, *HEADS.items()],
    )
    relations = forms.TypedChoiceField(
        label=_("Relations"),
        required=False,
        empty_value=None,
        choices=[
            _AUTOMATIC,
            ("pointer", _("Pointer network")),
            ("rules", _("Paired by a rule")),
            ("none", _("None")),
        ],
    )
    pseudo = forms.TypedChoiceField(
        label=_("Pseudo-labels from the pool"),
        required=False,
        empty_value=None,
        choices=[
            _AUTOMATIC,
            ("student", _("Student")),
            ("filtered", _("Only confident ones")),
            ("ramped", _("With a rising weight")),
            ("none", _("None")),
        ],
    )
    epochs = forms.IntegerField(label=_("Epochs"))
    encoder = forms.CharField(
        label=_("Encoder"),
        required=False,
        help_text=_("A hub name or a folder. Chosen by language if left empty."),
    )
    scheme = forms.TypedChoiceField(
        label=_("Tags"),
        required=False,
        empty_value=None,
        choices=[_AUTOMATIC, ("BIO", "BIO"), ("BIOES", "BIOES")],
    )
    batch_size = forms.IntegerField(label=_("Batch size"))
    encoder_rate = forms.FloatField(label=_("Learning rate of the encoder"))
    head_rate = forms.FloatField(label=_("Learning rate of the head"))
    warm_up = forms.FloatField(label=_("Share of warm-up"))
    dropout = forms.FloatField(label=_("Dropout"))
    patience = forms.IntegerField(label=_("Early stopping's patience (0: off)"))
    frozen_layers = forms.TypedChoiceField(
        label=_("Frozen layers"),
        required=False,
        empty_value=None,
        coerce=lambda value: value if value == "all" else int(value),
        choices=_FROZEN_LAYERS,
    )
    lstm = forms.IntegerField(label=_("BiLSTM size (0: none)"))
    longest_span = forms.IntegerField(label=_("GlobalPointer's longest span"), required=False)
    positive_weight = forms.FloatField(label=_("GlobalPointer's weight on positives"))
    fgm = forms.FloatField(label=_("FGM ε (0: off)"))
    fgm_from = forms.FloatField(label=_("Share of training before FGM starts"))
    token_loss = forms.FloatField(label=_("Weight of the token loss"))
    focal = forms.FloatField(label=_("Focal loss γ (0: off)"))
    rare_share = forms.FloatField(label=_("Share of a batch with rare labels"))
    augment = forms.FloatField(label=_("Made-up texts for each real one"))
    pretrain_epochs = forms.IntegerField(label=_("Epochs of pretraining on the pool"))
    folds = forms.IntegerField(label=_("Folds of an ensemble (0: none)"))
    context_field = forms.CharField(label=_("Metadata field to read as context"), required=False)
    class_weights = forms.BooleanField(label=_("Weigh rare tags more"), required=False)
    limit_empty = forms.BooleanField(label=_("Hold texts without entities to 15–25%"), required=False)
    dictionary = forms.BooleanField(label=_("Feed the rules in as features"), required=False)
    keep_head = forms.BooleanField(label=_("Keep the head of a model that it starts from"), required=False)
    post_process = forms.BooleanField(label=_("Tune post-processing on dev"), required=False)

    def __init__(self, *args: Any, stored: Any, site_admin: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        self._stored = stored if isinstance(stored, dict) else {"base": stored}
        self.initial = vars(parse_recipe(stored)) | dict(self.initial)
        if (frozen := self.initial["frozen_layers"]) not in (None, "all", *range(25)):  # set through the API
            self.set_choices("frozen_layers", [*_FROZEN_LAYERS, (frozen, frozen)])
        if not site_admin:
            del self.fields["encoder"]
        self.advanced = tuple(self.fields)[6:]

    def options(self) -> dict[str, Any]:
        """Give the options that differ from the recipe's preset."""
        base = vars(recipe_named(self._stored.get("base", DEFAULT_RECIPE)))
        values = {name: value for name, value in self.cleaned_data.items() if name in base}
        kept = {name: value for name, value in self._stored.items() if name not in values}
        return kept | {name: value for name, value in values.items() if value != base[name]}


class QuestionsForm(Form):
    size = number_field(QuestionsInput, "size", label=_("Number of questions"))


class BackfillForm(Form):
    every = forms.BooleanField(label=_("Also documents with no candidate"), required=False)
    llm = forms.BooleanField(label=_("Also ask the language model"), required=False)


class LlmForm(Form):
    purpose = forms.ChoiceField(
        label=_("For"),
        choices=[
            ("cold_start", _("The next documents in the queue")),
            ("rare", _("Rare labels in the next documents")),
            ("doubtful", _("Documents that the model is unsure of")),
        ],
    )
    size = number_field(LlmInput, "size", label=_("Documents"))


class EndpointForm(Form):
    url = forms.CharField(
        label=_("Address"),
        max_length=500,
        required=False,
        help_text=_("An OpenAI-compatible API, ending in /v1. Empty turns it off."),
    )
    model = forms.CharField(label=_("Model"), max_length=200, required=False)
    key = forms.CharField(
        label=_("API key"),
        max_length=500,
        required=False,
        empty_value=None,
        widget=forms.PasswordInput,
        help_text=_("Left empty, the stored one stays."),
    )
    daily_requests = number_field(EndpointInput, "daily_requests", label=_("Requests a day for each project"))
