from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotator.learning.llm.inputs import MAX_INSTRUCTIONS, EndpointInput, RunInput, TryInput
from annotator.web.forms import Form, number_field


class EndpointForm(Form):
    url = forms.CharField(
        label=_("Address"), max_length=500, help_text=_("An OpenAI-compatible API, ending in /v1.")
    )
    model = forms.CharField(label=_("Model"), max_length=200)
    key = forms.CharField(
        label=_("API key"),
        max_length=500,
        required=False,
        empty_value=None,
        widget=forms.PasswordInput({"autocomplete": "new-password"}),
    )
    forget_key = forms.BooleanField(label=_("Delete the stored key"), required=False)
    name = forms.CharField(label=_("Name"), max_length=100, required=False)
    daily_requests = number_field(EndpointInput, "daily_requests", label=_("Requests a day for each project"))
    parallel = number_field(EndpointInput, "parallel", label=_("Requests at once"))
    texts_per_request = number_field(EndpointInput, "texts_per_request", label=_("Texts in a request"))
    characters_per_request = number_field(
        EndpointInput, "characters_per_request", label=_("Characters of text in a request")
    )
    extra = forms.JSONField(
        label=_("More fields for each request"),
        required=False,
        widget=forms.Textarea({"rows": 3, "spellcheck": "false"}),
        help_text=_('JSON, such as {"reasoning_effort": "low"}.'),
    )

    advanced = ("name", "forget_key", "parallel", "texts_per_request", "characters_per_request", "extra")

    def __init__(self, *args: Any, has_key: bool, **options: Any) -> None:
        super().__init__(*args, **options)
        if has_key:
            self.fields["key"].help_text = _(
                "Left empty, the stored one stays, unless the address names another server."
            )
        else:
            del self.fields["forget_key"]

    def changes(self) -> dict[str, Any]:
        """Give the values as `save_endpoint` takes them."""
        values = self.cleaned_data | {"extra": self.cleaned_data["extra"] or {}}
        if values.pop("forget_key", False):
            values["key"] = values["key"] or ""
        return values


class TryForm(Form):
    instructions = forms.CharField(
        label=_("Instructions"),
        max_length=MAX_INSTRUCTIONS,
        required=False,
        widget=forms.Textarea({"rows": 4}),
        help_text=_(
            "It is also told the labels' definitions, the start of the guideline, and a few accepted examples."
        ),
    )
    size = number_field(TryInput, "size", label=_("Documents in a try"))

    advanced = ("size",)


class RunForm(Form):
    purpose = forms.ChoiceField(
        label=_("For"),
        choices=[
            ("all", _("All of them")),
            ("cold_start", _("The next documents in the queue")),
            ("rare", _("Rare labels in the next documents")),
            ("doubtful", _("Documents that the model is unsure of")),
        ],
    )
    size = number_field(RunInput, "size", label=_("Documents, at most"), required=False)
    max_tokens = number_field(RunInput, "max_tokens", label=_("Tokens, at most"), required=False)
