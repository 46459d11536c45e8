"""A label's attributes: each has a name, fixed choices, and perhaps a default and a key."""

from collections.abc import Iterable, Mapping
from typing import Any, TypedDict

from django.utils.translation import gettext_noop as _

from annotator.projects.models import Label
from extraction.errors import Refused
from extraction.records import check_name


class Attribute(TypedDict):
    name: str
    choices: list[str]
    default: str  # empty: an entity has no value until it is given one
    key: str


def _checked(row: Mapping[str, Any]) -> Attribute:
    name = check_name(row.get("name"), "attributes")
    choices = list(dict.fromkeys(check_name(choice, "attributes") for choice in row.get("choices", ())))
    default = row.get("default") or ""
    if not choices or default not in ("", *choices):
        message = _("The attribute %(name)s needs choices, and its default must be one of them.")
        raise Refused("bad_attribute", message, name=name).at(field="attributes")
    return {"name": name, "choices": choices, "default": default, "key": (row.get("key") or "").lower()}


def checked_attributes(rows: Iterable[Mapping[str, Any]]) -> list[Attribute]:
    attributes = [_checked(row) for row in rows]
    keys = [attribute["key"] for attribute in attributes if attribute["key"]]
    if len({attribute["name"] for attribute in attributes}) < len(attributes) or len(set(keys)) < len(keys):
        message = _("Each attribute of a label needs its own name and its own key.")
        raise Refused("bad_attribute", message).at(field="attributes")
    return attributes


def with_defaults(label: Label, given: Mapping[str, str]) -> dict[str, str]:
    """An entity's values in full, so that a default left unsaid is no difference between two answers."""
    choices = {attribute["name"]: attribute["choices"] for attribute in label.attributes}
    for name, value in given.items():
        if value not in choices.get(name, ()):
            known = "; ".join(f"{each}: {'/'.join(values)}" for each, values in choices.items()) or "—"
            message = _("The label %(label)s does not allow %(name)s = %(value)s. It allows: %(known)s.")
            error = Refused("bad_attribute", message, label=label.name, name=name, value=value, known=known)
            raise error.at(field="attributes")
    return {each["name"]: each["default"] for each in label.attributes if each["default"]} | dict(given)
