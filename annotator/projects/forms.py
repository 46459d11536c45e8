import re
from dataclasses import Field, fields
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.projects.models import Member, Project
from annotator.projects.options import ADMINS_ONLY, GOALS, TEAM_ONLY, Options
from annotator.projects.schema import TEMPLATES
from annotator.web.forms import Form


class NamesField(forms.CharField):
    """Several names in one box."""

    def clean(self, value: Any) -> list[str]:
        names = (name.strip() for name in re.split("[,，、;；\n]", super().clean(value)))
        return list(dict.fromkeys(name for name in names if name))


class ProjectForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    template = forms.ChoiceField(
        label=_("Start from a template"),
        required=False,
        choices=[("", _("None")), *TEMPLATES.items()],
        help_text=_("It brings labels with their definitions, which you can change."),
    )
    labels = NamesField(
        label=_("Labels"),
        required=False,
        help_text=_("Separated by commas. An import adds the labels that it finds."),
    )
    mode = forms.ChoiceField(
        label=_("Mode"), choices=Project.Mode.choices, initial="solo", widget=forms.RadioSelect
    )


def _option_field(option: Field[Any]) -> forms.Field:
    about = option.metadata
    words: dict[str, Any] = {"label": gettext(about["title"]), "help_text": gettext(about["about"])}
    if isinstance(option.default, bool):
        return forms.BooleanField(required=False, **words)
    if isinstance(option.default, str):
        widget = forms.TextInput({"type": "date"}) if option.name == "deadline" else None
        return forms.CharField(required=False, widget=widget, **words)
    kind = forms.FloatField if isinstance(option.default, float) else forms.IntegerField
    return kind(min_value=about["low"], max_value=about["high"], **words)


class SettingsForm(Form):
    name = forms.CharField(label=_("Name"), max_length=100)
    description = forms.CharField(label=_("Description"), required=False, widget=forms.Textarea({"rows": 2}))

    def __init__(self, *args: Any, member: Member, **options: Any) -> None:
        super().__init__(*args, **options)
        project = member.project
        self.initial = {"name": project.name, "description": project.description} | vars(project.options)
        self._names: dict[str, list[str]] = {}
        for option in fields(Options):
            group = option.metadata["group"]
            if not (project.solo and group in TEAM_ONLY) and (
                member.may("admin") or option.name not in ADMINS_ONLY
            ):
                self.fields[option.name] = _option_field(option)
                self._names.setdefault(group, []).append(option.name)

    @property
    def goals(self) -> list[forms.BoundField]:
        return [self[name] for name in self._names[GOALS]]

    @property
    def groups(self) -> list[tuple[str, list[forms.BoundField], bool]]:
        """The other settings by group: its title, its fields, and whether one has an error."""
        return [
            (gettext(group), [self[name] for name in names], any(name in self.errors for name in names))
            for group, names in self._names.items()
            if group != GOALS
        ]


class CopyForm(Form):
    name = forms.CharField(label=_("Name of the copy"), max_length=100)


class MembersForm(Form):
    usernames = forms.CharField(
        label=_("User names"),
        widget=forms.Textarea({"rows": 3}),
        help_text=_("One or many, separated by commas or on lines of their own."),
    )
    role = forms.ChoiceField(label=_("Role"), choices=Member.Role.choices)

    def clean_usernames(self) -> list[str]:
        return list(filter(None, re.split(r"[\s,，、;；]+", self.cleaned_data["usernames"])))


class RoleForm(Form):
    role = forms.ChoiceField(label=_("Role"), choices=Member.Role.choices)
