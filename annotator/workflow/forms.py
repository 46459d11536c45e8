from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotator.projects.access import staff
from annotator.projects.models import Member
from annotator.web.forms import Form, number_field
from annotator.workflow.inputs import BatchInput
from annotator.workflow.models import Batch

Kind = Batch.Kind
# Each kind has its own default size, which this page shows when it is asked for that kind.
_FETCH_SIZE = {"hx-get": "?", "hx-select": "#id_size", "hx-target": "#id_size", "hx-swap": "outerHTML"}


class BatchForm(Form):
    kind = forms.ChoiceField(label=_("Kind"), widget=forms.Select(_FETCH_SIZE))
    size = number_field(BatchInput, "size", label=_("Number of documents"))
    people = forms.MultipleChoiceField(
        label=_("People"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Each gets a regular batch of their own, or labels the whole of a pilot or gold batch."),
    )
    meta_key = forms.CharField(label=_("Only where this metadata field"), required=False, max_length=200)
    meta_value = forms.CharField(label=_("has this value"), required=False, max_length=1000)
    due = forms.DateField(label=_("Due date"), required=False, widget=forms.DateInput({"type": "date"}))
    double_sampling = forms.BooleanField(
        label=_("Draw a second sample when the first is close"), required=False
    )
    advanced = ("double_sampling", "people", "meta_key", "meta_value", "due")

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        offered = {Kind.REGULAR: True, Kind.PILOT: not member.project.solo, Kind.GOLD: member.may("admin")}
        kinds = [kind for kind, allowed in offered.items() if allowed]
        self.set_choices("kind", [(kind.value, kind.label) for kind in kinds])
        self.set_choices("people", [(each.user.username,) * 2 for each in staff(member.project)])
        self.initial["double_sampling"] = member.project.options.double_sampling
        if member.project.solo:
            del self.fields["people"], self.fields["due"], self.fields["double_sampling"]

    def request(self) -> dict[str, Any]:
        """Give the values as `create_batches` takes them."""
        data = dict(self.cleaned_data)
        key, value = data.pop("meta_key"), data.pop("meta_value")
        return data | {"where": {key: value} if key else {}}
