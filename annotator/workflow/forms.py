"""The forms of batches, and of the small actions that have no page of their own."""

from typing import Any

from django import forms
from django.http import HttpRequest
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotator.projects.access import staff
from annotator.projects.models import Member
from annotator.web.forms import Form
from annotator.workflow.batches import MAX_SIZE
from annotator.workflow.checks import MAX_WORDS
from annotator.workflow.models import Batch
from extraction.errors import Refused


def read(form_class: type[Form], request: HttpRequest) -> dict[str, Any]:
    """The values of a posted form. Its first error comes back as a message on the page that it stood on."""
    form = form_class.of(request)
    if not form.is_valid():
        problem = next(iter(form.errors.values()))[0]
        raise Refused("bad_form", gettext_noop("That was not saved: %(problem)s"), problem=problem)
    return dict(form.cleaned_data)


class ReasonForm(Form):
    reason = forms.CharField(max_length=MAX_WORDS)


class DueForm(Form):
    due = forms.DateField(required=False)


class ReassignForm(Form):
    to = forms.CharField(required=False)
    away_from = forms.CharField(required=False)


class RulingForm(Form):
    upheld = forms.BooleanField(required=False)
    ruling = forms.CharField(max_length=MAX_WORDS, required=False)


class BatchForm(Form):
    kind = forms.ChoiceField(label=_("Kind"))
    size = forms.IntegerField(label=_("Number of documents"), min_value=1, max_value=MAX_SIZE)
    people = forms.MultipleChoiceField(
        label=_("People"),
        required=False,
        widget=forms.CheckboxSelectMultiple,
        help_text=_("Each gets a regular batch of their own, or labels the whole of a pilot or gold batch."),
    )
    meta_key = forms.CharField(label=_("Only where this metadata field"), required=False, max_length=200)
    meta_value = forms.CharField(label=_("has this value"), required=False, max_length=1000)
    due = forms.DateField(label=_("Due date"), required=False, widget=forms.DateInput({"type": "date"}))
    advanced = ("people", "meta_key", "meta_value", "due")

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        kinds = [Batch.Kind.REGULAR] + [Batch.Kind.PILOT] * (not member.project.solo)
        kinds += [Batch.Kind.GOLD] * member.may("admin")
        self.set_choices("kind", [(kind.value, kind.label) for kind in kinds])
        self.set_choices("people", [(each.user.username,) * 2 for each in staff(member.project)])
        if member.project.solo:
            del self.fields["people"]

    def request(self) -> dict[str, Any]:
        """As `create_batches` takes it."""
        data = dict(self.cleaned_data)
        key, value = data.pop("meta_key"), data.pop("meta_value")
        return data | {"where": {key: value} if key else {}}
