"""The forms of labels and attributes."""

from typing import Any, cast

from django import forms
from django.db.models import QuerySet
from django.utils.translation import gettext_lazy as _

from annotator.projects.attributes import KINDS
from annotator.projects.forms import NamesField
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Project
from annotator.web.forms import Form


def _entity_labels(project: Project, **options: Any) -> forms.MultipleChoiceField:
    choices = [(each.name, each.name) for each in label_set(project).entities]
    return forms.MultipleChoiceField(choices=choices, widget=forms.CheckboxSelectMultiple, **options)


class NewLabelsForm(Form):
    names = NamesField(label=_("New labels"), help_text=_("Separated by commas."))
    kind = forms.ChoiceField(label=_("Kind"), choices=Label.Kind.choices)


class SchemaForm(Form):
    file = forms.FileField(label=_("Schema file"))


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
                self.fields[name] = _entity_labels(
                    label.project,
                    label=title,
                    required=False,
                    help_text=_("With none ticked, any label fits."),
                )


class AttributeForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    kind = forms.ChoiceField(label=_("Kind"), choices=KINDS, initial="choice", widget=forms.RadioSelect)
    choices = NamesField(label=_("Choices"), required=False, help_text=_("Separated by commas."))
    codes = forms.FileField(
        label=_("List of codes"),
        required=False,
        help_text=_("An Excel, CSV or text table with a code, its name and any synonyms in each row."),
    )
    default = forms.CharField(label=_("Default"), max_length=100, required=False)
    key = forms.CharField(
        label=_("Key"),
        max_length=1,
        required=False,
        help_text=_("In the editor it steps through the choices, or opens the box."),
    )
    required = forms.BooleanField(label=_("Every entity must have a value"), required=False)

    def __init__(self, *args: Any, project: Project, **options: Any) -> None:
        super().__init__(*args, **options)
        self.fields["labels"] = _entity_labels(project, label=_("For these labels"))
        if self.initial.get("name"):  # annotations hold its values under its name
            self.fields["name"].disabled = True
            self.initial["choices"] = ", ".join(self.initial["choices"])


class MergeForm(Form):
    merge_into = forms.ModelChoiceField(Label.objects.none(), label=_("Merge into"))

    def __init__(self, *args: Any, label: Label, **options: Any) -> None:
        super().__init__(*args, **options)
        cast("forms.ModelChoiceField[Label]", self.fields["merge_into"]).queryset = self.heirs_of(label)

    @staticmethod
    def heirs_of(label: Label) -> QuerySet[Label]:
        """Select the labels that this one can be merged into."""
        return label.project.labels.filter(active=True, kind=label.kind).exclude(pk=label.pk)
