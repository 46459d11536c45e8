"""A project's labels, with their attributes and allowed ends, as one JSON object: a file, a copy or a template."""

import tomllib
from importlib.resources import files
from typing import Any

import orjson
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import get_language, gettext_lazy
from django.utils.translation import gettext_noop as _
from rest_framework.exceptions import ValidationError

from annotator.accounts.models import User
from annotator.projects import audit
from annotator.projects.label_changes import save_labels
from annotator.projects.label_inputs import SchemaInput
from annotator.projects.label_outputs import define_label
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Project
from annotator.web.rest import as_refusal
from extraction.errors import Refused

MAX_BYTES = 50_000_000
TEMPLATES = {
    "general": gettext_lazy("General: people, organisations, places and times"),
    "medical": gettext_lazy("Medical records: diseases, symptoms, drugs and negation"),
    "finance": gettext_lazy("Finance: companies, amounts, and events such as an acquisition"),
    "e-commerce": gettext_lazy("E-commerce: brands, products, opinions and sentiment"),
}


def dump(project: Project) -> dict[str, Any]:
    """Write a project's schema."""
    labels = label_set(project)
    return {"labels": [define_label(label, labels) for label in labels.active]}


def template(name: str) -> dict[str, Any]:
    """Give one of TEMPLATES as a schema, in the reader's language."""
    language = "zh" if (get_language() or "").startswith("zh") else "en"
    written = files("annotator.projects").joinpath(f"schemas/{language}.toml").read_text(encoding="utf-8")
    return {"labels": tomllib.loads(written)[name]}


def read_file(upload: UploadedFile[Any]) -> Any:
    """Read an uploaded schema's JSON."""
    import chardet

    try:
        data = upload.read(MAX_BYTES)
        return orjson.loads(data.decode(chardet.detect(data)["encoding"] or "utf-8").removeprefix("\ufeff"))
    except ValueError as error:
        message = _("%(name)s is not a schema file. Download a project's to see what one looks like.")
        raise Refused("bad_schema", message, name=upload.name).at(field="file") from error


@transaction.atomic
def load(project: Project, schema: Any, actor: User | None) -> dict[str, int]:
    """Add a schema's labels, or change those of the same name. Other labels stay. Returns how many of each."""
    try:
        rows = SchemaInput.read(schema)["labels"]
    except ValidationError as error:
        raise as_refusal(error).at(field="labels") from error
    project.lock()
    before, known = (
        dump(project)["labels"],
        {(each.kind, each.name): each for each in project.labels.filter(active=True)},
    )
    listed = {(row["kind"], row["name"]) for row in rows}
    held = {label.key for name, label in known.items() if label.key and name not in listed}
    changes = []
    for row in rows:
        if row.get("key") in held:  # a label that stays keeps its key
            del row["key"]
        label = known.pop((row["kind"], row["name"]), Label(project=project, kind=row["kind"]))
        changes.append((label, row))
    save_labels(project, changes)
    after = {(each["kind"], each["name"]): each for each in dump(project)["labels"]}
    counts = {
        "added": len(after) - len(before),
        "changed": sum(after[each["kind"], each["name"]] != each for each in before),
    }
    audit.record(project, actor, "schema.loaded", **counts)
    return counts
