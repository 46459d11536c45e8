from typing import Any

from django import forms
from django.utils.translation import gettext_lazy as _

from annotator.corpus.models import Document
from annotator.projects.models import Project
from annotator.web.forms import Form


class _AcceptedWorkForm(Form):
    people_only = forms.BooleanField(label=_("Leave out what a machine labelled"), required=False)

    def fit(self, project: Project) -> None:
        """Ask about machine work only in a project that has some."""
        if not project.documents.filter(review=Document.Review.MACHINE).exists():
            del self.fields["people_only"]

    def options(self) -> dict[str, Any]:
        """Give the values as the service takes them."""
        values = dict(self.cleaned_data)
        return {"machine": not values.pop("people_only", False)} | values


class ExportForm(_AcceptedWorkForm):
    scope = forms.ChoiceField(label=_("Documents"), widget=forms.RadioSelect, initial="accepted")
    format = forms.ChoiceField(
        label=_("Format"), help_text=_("Whatever the format cannot hold is counted before you download.")
    )
    field_order = ("scope", "format")


class SnapshotForm(_AcceptedWorkForm):
    note = forms.CharField(label=_("A note for its data card"), required=False, max_length=1000)
    field_order = ("note",)
