import tempfile
from typing import Any

from django import forms
from django.core.files import File
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from annotator.corpus.models import Document
from annotator.exchange.imports.options import MIN_PASSAGE, SPLITS
from annotator.exchange.imports.preview import Preview
from annotator.projects.models import Member
from annotator.web.forms import Form
from extraction.formats import FORMATS
from extraction.formats.tables.header import NO_ID
from extraction.formats.zips import zipped
from extraction.records import MAX_TEXT

LABEL_FIELD = "label:"
# A column of categories brings labels, and so further questions: the form is drawn again with the sample.
_REDRAW = {
    "hx-post": "?",
    "hx-trigger": "change consume",
    "hx-select": ".preview",
    "hx-target": ".preview",
    "hx-swap": "outerHTML",
    "hx-sync": "closest div[hx-sync]:replace",
}
_LONG = 500  # characters, from which passages are offered without unfolding


class _SeveralFiles(forms.FileInput):
    allow_multiple_selected = True


class _FilesField(forms.FileField):
    def clean(self, data: Any, initial: Any = None) -> Any:
        """Give the one file, or a ZIP of several."""
        if len(data or ()) < 2:
            return super().clean(data[0] if data else None, initial)
        named = {}
        for number, file in enumerate(data, 1):
            named[f"{number}/{file.name}" if file.name in named else file.name] = file.chunks()
        packed = tempfile.TemporaryFile()  # noqa: SIM115  # it goes with the request
        packed.writelines(zipped(named.items()))
        return File(packed, f"{data[0].name} +{len(data) - 1}.zip")


class UploadForm(Form):
    file = _FilesField(
        widget=_SeveralFiles,
        label=_("File"),
        help_text=_(
            "Text, CSV, Excel, Word, PDF or JSONL; an export of doccano, Label Studio, Prodigy or brat; "
            "CoNLL and other dataset formats; or several of these, loose or in a ZIP. Up to 1 GB."
        ),
    )


class OptionsForm(Form):
    use = forms.ChoiceField(
        label=_("If the file has labels"),
        choices=[
            ("suggestions", _("Show them as suggestions, for people to confirm")),
            ("annotations", _("Trust them as accepted work")),
            ("text", _("Ignore them")),
        ],
        initial="suggestions",
        widget=forms.RadioSelect,
    )
    header_row = forms.IntegerField(label=_("Header row"), required=False, min_value=0, widget=forms.Select)
    column = forms.CharField(label=_("Text column"), required=False, widget=forms.Select)
    id_column = forms.CharField(label=_("Id column"), required=False, widget=forms.Select)
    category_column = forms.CharField(label=_("Column of categories"), required=False, widget=forms.Select)
    headerless = forms.BooleanField(label=_("The first row is data, not a header"), required=False)
    whole = forms.BooleanField(label=_("A document a file, not one a line"), required=False)
    code_points = forms.BooleanField(label=_("A script wrote the offsets, in code points"), required=False)
    ends_included = forms.BooleanField(label=_("An entity's end is its last character"), required=False)
    tag_columns = forms.CharField(label=_("Tag columns, by number"), required=False, max_length=200)
    mapping = forms.CharField(
        label=_("Changes to the mapping"),
        required=False,
        max_length=1000,
        help_text="text=body; ends=included",
    )
    tags = forms.CharField(label=_("Tag names, in order"), required=False, help_text="O, B-PER, I-PER")
    skip_bad = forms.BooleanField(label=_("Take the good lines, and skip the bad ones"), required=False)
    passages = forms.IntegerField(
        label=_("Split into passages of up to (characters)"),
        help_text=_(
            "Empty keeps each document whole. Passages are labelled apart, and exported whole again."
        ),
        required=False,
        min_value=MIN_PASSAGE,
        max_value=MAX_TEXT,
    )
    split = forms.ChoiceField(label=_("Put the documents in"))
    format = forms.ChoiceField(label=_("Format"), required=False)
    encoding = forms.CharField(
        label=_("Encoding"),
        required=False,
        max_length=40,
        widget=forms.TextInput({"placeholder": "utf-8, gb18030"}),
    )
    clean = forms.BooleanField(label=_("Clean stray blanks, tabs and wide letters"), required=False)  # type: ignore[assignment]  # the metaclass takes it away
    mask = forms.BooleanField(label=_("Mask ID and phone numbers"), required=False)
    names = forms.CharField(
        label=_("Names to mask, one a line"), required=False, widget=forms.Textarea({"rows": 2})
    )

    def prepare(self, member: Member) -> None:
        """Offer the splits and formats that this member may choose."""
        self.set_choices(
            "split", [(s, Document.Split(s).label) for s in SPLITS if s != "gold" or member.may("admin")]
        )
        self.set_choices(
            "format", [("", _("Recognise it")), *((name, gettext(f.title)) for name, f in FORMATS.items())]
        )

    def options(self) -> dict[str, Any]:
        """Give the values as `ImportOptions` takes them."""
        data = self.cleaned_data
        chosen = {
            key.removeprefix(LABEL_FIELD): name
            for key, name in self.data.items()
            if key.startswith(LABEL_FIELD)
        }
        labels = {label: name for label, name in chosen.items() if name != label}
        return data | {
            "labels": labels,
            "names": data["names"].splitlines(),
            "passages": data["passages"] or 0,
            "header_row": data["header_row"] or 0,
        }

    def fit(self, preview: Preview) -> None:
        """Ask only what this file leaves open."""
        seen = preview.seen
        chosen = filter(None, [self.data.get("category_column")])
        columns = seen.get("columns", ()) if "table" in seen else [*chosen, *preview.fields][:50]
        others = [name for name in dict.fromkeys(columns) if name != seen.get("column")]
        self.fields["category_column"].widget = forms.Select(
            _REDRAW, choices=[("", _("None")), *((c, c) for c in others)]
        )
        asked = {
            "category_column": bool(others),
            "use": bool(preview.labels or preview.labelled) or not preview.complete,
            "column": "columns" in seen,
            "header_row": "table" in seen,
            "id_column": "table" in seen,
            "headerless": "table" in seen,
            "whole": "plain" in seen,
            "code_points": "doccano" in seen,
            "tag_columns": "tag_columns" in seen or self.data.get("tag_columns"),
            "mapping": "mapping" in seen or self.data.get("mapping"),
            "tags": "numbered_tags" in seen,
        }
        for name in (name for name, wanted in asked.items() if not wanted):
            self.fields[name].widget = forms.HiddenInput()
        self.fields["tag_columns"].widget.attrs["placeholder"] = seen.get("tag_columns", "")
        if asked["column"]:
            names = [("", seen.get("column", "")), *((name, name) for name in seen["columns"])]
            self.fields["column"].widget = forms.Select(choices=names)
        if asked["header_row"]:
            rows = [("", _("Recognise it")), *((line, f"{line}: {cells}") for line, cells in seen["rows"])]
            self.fields["header_row"].widget = forms.Select(choices=rows)
            ids = [("", _("The one named id, if any")), (NO_ID, _("None"))]
            self.fields["id_column"].widget = forms.Select(
                choices=[*ids, *((c, c) for c in seen.get("columns", ()))]
            )
        shown = {
            "mask": preview.private or self.data.get("mask"),
            "skip_bad": preview.bad.count,
            "category_column": "table" in seen or not others or self.data.get("category_column"),
            "passages": preview.longest > _LONG,
            "encoding": preview.error,
            "ends_included": preview.doubts.cuts_words or self.data.get("ends_included"),
        }
        folded = (
            "category_column",
            "skip_bad",
            "ends_included",
            "passages",
            "split",
            "format",
            "encoding",
            "clean",
            "mask",
            "names",
        )
        self.advanced = tuple(name for name in folded if not shown.get(name))
