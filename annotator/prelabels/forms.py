import json
from typing import Any

from django import forms
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.prelabels.models import Rule
from annotator.prelabels.rules import CONTEXT_FIELDS, TermList, terms_in
from annotator.projects.attributes import code_attributes
from annotator.projects.forms import NamesField
from annotator.projects.labels import LabelSet, label_set
from annotator.web.forms import Form
from extraction.rules.ready_made import READY_MADE

EDITABLE_TERMS = 5000  # a longer list is replaced by a file, not edited in the page


def settable(labels: LabelSet) -> list[tuple[str, str]]:
    """List the attributes with the values that a rule could set."""
    attributes = (attribute for label in labels.entities for attribute in label.attributes)
    return list(dict.fromkeys((a["name"], value) for a in attributes for value in a["choices"]))


class RuleForm(Form):
    sets = forms.ChoiceField(label=_("Set"))
    label = forms.ChoiceField(label=_("Label"))
    file = forms.FileField(
        label=_("Term list"), required=False, help_text=_("A text, CSV or Excel file with one term a line.")
    )
    replace = forms.BooleanField(
        label=_("The file replaces the saved terms"),
        required=False,
        help_text=_("Otherwise it adds to them."),
    )
    terms = forms.CharField(
        label=_("Or type the terms, one a line"), required=False, widget=forms.Textarea({"rows": 6})
    )
    follows = forms.BooleanField(label=_("They stand after the entities, as 阴性 does"), required=False)
    ready_made = forms.ChoiceField(label=_("Ready-made pattern"), required=False)
    pattern = forms.CharField(
        label=_("Or a regular expression"),
        required=False,
        strip=False,
        help_text=_("RE2 syntax. If it has a group named entity, only that group is suggested."),
    )
    fold = forms.BooleanField(label=_("Ignore case and character width"), required=False)
    name = forms.CharField(label=_("Name"), max_length=100, required=False)
    enabled = forms.BooleanField(label=_("In use"), required=False)
    column = forms.CharField(
        label=_("The file's column of terms"), required=False, help_text=_("By name or by number.")
    )
    code_column = forms.CharField(label=_("The file's column of codes"), required=False)
    header_row = forms.IntegerField(
        label=_("The file's header row"), required=False, min_value=0, help_text=_("0 if it has none.")
    )
    require_before = NamesField(label=_("Only after"), required=False, help_text=_("Separated by commas."))
    require_after = NamesField(label=_("Only before"), required=False)
    forbid_before = NamesField(label=_("Never after"), required=False)
    forbid_after = NamesField(label=_("Never before"), required=False)
    weaken_before = NamesField(label=_("Less sure after"), required=False)
    weaken_after = NamesField(label=_("Less sure before"), required=False)

    advanced = ("name", "enabled", "column", "code_column", "header_row", *CONTEXT_FIELDS)

    def __init__(self, *args: Any, rule: Rule, **options: Any) -> None:
        labels = label_set(rule.project)
        initial = {
            "name": rule.name,
            "fold": rule.fold,
            "enabled": rule.enabled,
            "pattern": rule.body,
            "terms": rule.body,
            "follows": rule.follows,
            "sets": json.dumps(rule.sets),
        }
        initial |= {name: ", ".join(words) for name, words in rule.context.items()}
        initial["label"] = labels.names.get(rule.label_id or 0)
        super().__init__(*args, **options)
        self.initial = initial
        self.saved = rule.body
        self.uploaded: TermList | None = None
        self.set_choices("label", [(label.name, label.name) for label in labels.entities])
        self.set_choices(
            "ready_made", [("", "—"), *((key, gettext(made.title)) for key, made in READY_MADE.items())]
        )
        unused = (
            ["file", "terms", "column", "header_row"]
            if rule.kind == Rule.Kind.PATTERN
            else ["ready_made", "pattern"]
        )
        if rule.kind == Rule.Kind.ATTRIBUTE:
            self._fit_cues(rule, labels)
            unused += ["file", "column", "header_row"]
        else:
            unused += ["sets", "follows"]
        if rule.kind != Rule.Kind.DICTIONARY or not any(map(code_attributes, labels.entities)):
            unused.append("code_column")
        if rule.kind == Rule.Kind.STOP:
            unused.append("label")
        if "file" in unused or not rule.pk:
            unused.append("replace")
        if rule.size > EDITABLE_TERMS:
            unused.append("terms")
        for name in unused:
            del self.fields[name]

    def _fit_cues(self, rule: Rule, labels: LabelSet) -> None:
        options = [{name: value} for name, value in settable(labels)]
        options += [rule.sets] if rule.sets and rule.sets not in options else []
        self.set_choices(
            "sets", [(json.dumps(sets), ", ".join(map(" = ".join, sets.items()))) for sets in options]
        )
        every = ("", gettext("Every label that has the attribute"))
        self.set_choices("label", [every, *((label.name, label.name) for label in labels.entities)])
        self.fields["label"].required = False
        self.fields["terms"].label = _("Beside these wordings, one a line")
        self.fields["terms"].widget.attrs["placeholder"] = "否认\n无\n未见"

    def changes(self) -> dict[str, Any]:
        """Give the values as `fill_rule` takes them."""
        values = dict(self.cleaned_data)
        values["context"] = {name: values.pop(name) for name in CONTEXT_FIELDS}
        if "terms" in values:
            values["terms"] = values["terms"].splitlines()
        if "sets" in values:
            values["sets"] = json.loads(values["sets"])
        coded = values.pop("code_column", "")
        replace, column, row = (values.pop(name, None) for name in ("replace", "column", "header_row"))
        if upload := values.pop("file", None):
            self.uploaded = terms_in(
                upload, column=column, code_column=coded, header_row=row or 0, headerless=row == 0
            )
            saved = self.saved.splitlines()
            dropped = set(saved if replace else ())
            kept = [term for term in values.get("terms", saved) if term not in dropped]
            values |= {"terms": kept + self.uploaded.terms, "name": values["name"] or upload.name}
            values["codes"] = self.uploaded.codes
        if made := READY_MADE.get(values.pop("ready_made", "")):
            values |= {"pattern": made.pattern, "fold": True, "name": values["name"] or gettext(made.title)}
        return values
