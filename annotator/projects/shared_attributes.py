"""An attribute that is defined once for several labels. Each label holds the definition; equal ones are one."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import orjson
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction

from annotator.projects.attributes import KINDS, Attribute
from annotator.projects.codes import upload_codes
from annotator.projects.label_changes import save_labels
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Project


@dataclass(frozen=True)
class SharedAttribute:
    definition: Attribute
    labels: list[Label]
    codes: int | None  # the size of its list, if it has one

    @property
    def kind(self) -> str:
        return str(KINDS[self.definition["kind"]])

    def is_named(self, label_id: str | None, name: str | None) -> bool:
        """Say whether it is the attribute of this name on this label."""
        return name == self.definition["name"] and any(str(label.pk) == label_id for label in self.labels)


def shared_attributes(project: Project) -> list[SharedAttribute]:
    """List a project's attributes, each with the labels that have it."""
    sizes = dict(project.code_lists.values_list("attribute", "size"))
    found: dict[bytes, SharedAttribute] = {}
    for label in label_set(project).entities:
        for each in label.attributes:
            new = SharedAttribute(each, [], sizes.get(each["name"]) if each["kind"] == "code" else None)
            found.setdefault(orjson.dumps(each, option=orjson.OPT_SORT_KEYS), new).labels.append(label)
    return list(found.values())


def _replace(project: Project, name: str, new: dict[int, list[dict[str, Any]]]) -> None:
    """Put each label's new definition, or none, where it has the attribute of this name, or else last."""
    project.lock()
    changes = []
    for label in project.labels.filter(pk__in=new, active=True):
        at = next(
            (at for at, each in enumerate(label.attributes) if each["name"] == name), len(label.attributes)
        )
        changes.append(
            (label, {"attributes": label.attributes[:at] + new[label.pk] + label.attributes[at + 1 :]})
        )
    save_labels(project, changes)


@transaction.atomic
def save_attribute(
    project: Project,
    *,
    labels: Sequence[str],
    old: SharedAttribute | None = None,
    codes: UploadedFile[Any] | None = None,
    **definition: Any,
) -> None:
    """Give an attribute to these labels, and take its `old` definition from any others."""
    dropped: dict[int, list[dict[str, Any]]] = {label.pk: [] for label in (old.labels if old else ())}
    given = {label_set(project).id_of(name): [definition] for name in labels}
    _replace(project, definition["name"], dropped | given)
    if codes and definition["kind"] == "code":
        upload_codes(project, attribute=definition["name"], file=codes)


@transaction.atomic
def remove_attribute(project: Project, attribute: SharedAttribute) -> None:
    """Take an attribute from its labels. Annotations keep the values that they have."""
    _replace(project, attribute.definition["name"], {label.pk: [] for label in attribute.labels})
