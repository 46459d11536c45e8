from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.learning.inputs import CompareInput, QuestionsInput, RetrainInput
from annotator.learning.llm.labels import has_only_llm_labels, labelled_by_llm
from annotator.learning.training.method_comparison import TITLES
from annotator.learning.training.recipes import OFFERED
from annotator.projects.access import memberships
from annotator.projects.models import Member
from annotator.web.forms import Form, number_field
from extraction.models.presets import DEFAULT_COMPARISON


def _other_projects(member: Member) -> list[tuple[Any, str]]:
    led = [each.project for each in memberships(member.user) if each.may("lead")]
    return [("", "—"), *((project.pk, project.name) for project in led if project != member.project)]


def _described(choice: dict[str, Any]) -> str:
    if choice["minutes"] < choice["minutes_afresh"]:
        timed = gettext(
            "%(title)s (about %(minutes)s min, or %(minutes_afresh)s if earlier work has changed)"
        )
    else:
        timed = gettext("%(title)s (about %(minutes)s min)")
    timed %= choice
    if choice["saved"]:
        return timed
    return gettext("%(recipe)s: %(use)s") % {"recipe": timed, "use": gettext(OFFERED[choice["name"]])}


class RetrainForm(Form):
    recipe = forms.ChoiceField(label=_("Recipe"), widget=forms.RadioSelect)
    llm = forms.BooleanField(label=_("Also learn from the language model's unchecked labels"), required=False)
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
        by_name = {each["name"]: each for each in recipe_choices}
        offered = [*(by_name[name] for name in OFFERED), *(each for each in recipe_choices if each["saved"])]
        self.set_choices("recipe", [(each["name"], _described(each)) for each in offered])
        self.fields["recipe"].initial = recipe_choices[0]["name"]
        if not labelled_by_llm(member.project).exists():
            del self.fields["llm"]
        elif has_only_llm_labels(member.project):
            self.fields["llm"].initial = True
        else:
            self.fields["llm"].help_text = _("That takes longer than the times above.")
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


HEADS = {"crf": "CRF", "softmax": "Softmax", "pointer": "GlobalPointer"}


class RecipeForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    options = forms.JSONField(
        label=_("Options"),
        widget=forms.Textarea({"rows": 5, "spellcheck": "false"}),
        help_text=_(
            'JSON: the preset to start from, and what to change. For example {"base": "auto", "epochs": 10}.'
        ),
    )
    chosen = forms.BooleanField(label=_("Use it by default, and for automatic retrains"), required=False)

    def clean_options(self) -> dict[str, Any]:
        """Read a preset's bare name as an object."""
        options = self.cleaned_data["options"]
        return options if isinstance(options, dict) else {"base": options}


class QuestionsForm(Form):
    size = number_field(QuestionsInput, "size", label=_("Number of questions"))


class BackfillForm(Form):
    every = forms.BooleanField(label=_("Also documents with no candidate"), required=False)
    llm = forms.BooleanField(label=_("Also ask the language model"), required=False)
