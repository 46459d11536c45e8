import re
from dataclasses import Field, fields
from typing import Any, cast

from django import forms
from django.db.models import QuerySet
from django.http import HttpRequest
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.projects.labels import label_set
from annotator.projects.models import Label, Member, Project
from annotator.projects.options import ADMINS_ONLY, QUALITY, Options
from annotator.web.forms import Form


class NamesField(forms.CharField):
    """Several names in one box."""

    def clean(self, value: Any) -> list[str]:
        names = (name.strip() for name in re.split("[,，、;；\n]", super().clean(value)))
        return list(dict.fromkeys(name for name in names if name))


class ProjectForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    labels = NamesField(
        label=_("Labels"),
        required=False,
        help_text=_("Separated by commas. An import adds the labels that it finds."),
    )
    mode = forms.ChoiceField(
        label=_("Mode"), choices=Project.Mode.choices, initial="solo", widget=forms.RadioSelect
    )


def _option_field(option: "Field[Any]") -> forms.Field:
    about = option.metadata
    if isinstance(option.default, bool):
        return forms.BooleanField(label=gettext(about["title"]), required=False)
    if isinstance(option.default, str):
        return forms.CharField(label=gettext(about["title"]), required=False)
    kind = forms.FloatField if isinstance(option.default, float) else forms.IntegerField
    return kind(label=gettext(about["title"]), min_value=about["low"], max_value=about["high"])


class SettingsForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    description = forms.CharField(label=_("Description"), required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        project = member.project
        self.initial = {"name": project.name, "description": project.description} | vars(project.options)
        shown = [
            option
            for option in fields(Options)
            if not (project.solo and option.metadata["group"] == QUALITY)
            and (member.may("admin") or option.name not in ADMINS_ONLY)
        ]
        self.fields.update({option.name: _option_field(option) for option in shown})
        self.advanced = tuple(option.name for option in shown)


class NewLabelsForm(Form):
    names = NamesField(label=_("New labels"), help_text=_("Separated by commas."))
    kind = forms.ChoiceField(label=_("Kind"), choices=Label.Kind.choices)


class LabelForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    key = forms.CharField(label=_("Key"), max_length=1, required=False)
    color = forms.CharField(label=_("Colour"), widget=forms.ColorInput)
    description = forms.CharField(label=_("Definition"), required=False, widget=forms.Textarea({"rows": 3}))
    examples = forms.CharField(
        label=_("Examples"), required=False, widget=forms.Textarea({"rows": 3}), help_text=_("One a line.")
    )
    group = forms.CharField(label=_("Group"), max_length=100, required=False)

    def __init__(self, *args: Any, label: Label, **options: Any) -> None:
        super().__init__(*args, **options)
        known = label_set(label.project)
        self.initial = vars(label) | {
            "heads": known.names_of(label.heads),
            "tails": known.names_of(label.tails),
        }
        if label.kind == Label.Kind.RELATION:
            for name, title in (("heads", _("From these labels")), ("tails", _("To these labels"))):
                self.fields[name] = forms.MultipleChoiceField(
                    label=title,
                    required=False,
                    choices=[(each.name, each.name) for each in known.entities],
                    widget=forms.CheckboxSelectMultiple,
                    help_text=_("With none ticked, any label fits."),
                )


class AttributeForm(Form):
    name = forms.CharField(label=_("Attribute"), max_length=100, required=False)
    choices = NamesField(label=_("Choices"), required=False)
    default = forms.CharField(label=_("Default"), max_length=100, required=False)
    key = forms.CharField(label=_("Key"), max_length=1, required=False)


def attribute_forms(request: HttpRequest, label: Label) -> list[AttributeForm]:
    """Make a form for each attribute of an entity label, and an empty one to add another."""
    rows = [each | {"choices": ", ".join(each["choices"])} for each in label.attributes] + [{}]
    shown = rows if label.kind == Label.Kind.ENTITY else []
    return [AttributeForm.of(request, prefix=f"attribute{at}", initial=row) for at, row in enumerate(shown)]


class MemberForm(Form):
    username = forms.CharField(label=_("User name"), max_length=150)
    role = forms.ChoiceField(label=_("Role"), choices=Member.Role.choices)


class MergeForm(Form):
    merge_into = forms.ModelChoiceField(Label.objects.none(), label=_("Merge into"))

    def __init__(self, *args: Any, label: Label, **options: Any) -> None:
        super().__init__(*args, **options)
        cast("forms.ModelChoiceField[Label]", self.fields["merge_into"]).queryset = self.heirs_of(label)

    @staticmethod
    def heirs_of(label: Label) -> QuerySet[Label]:
        """Select the labels that this one can be merged into."""
        return label.project.labels.filter(active=True, kind=label.kind).exclude(pk=label.pk)
