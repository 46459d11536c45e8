"""A label's attributes: each has a name, fixed choices, and perhaps a default and a key."""

from collections.abc import Iterable, Mapping
from typing import Any

from django.utils.translation import gettext_noop as _
from typing_extensions import TypedDict

from annotator.projects.models import Label
from extraction.errors import Refused
from extraction.records import check_name

MAX_CHOICES = 20_000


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
    """Read a label's attributes, refusing bad or clashing ones."""
    attributes = [_checked(row) for row in rows]
    keys = [attribute["key"] for attribute in attributes if attribute["key"]]
    if len({attribute["name"] for attribute in attributes}) < len(attributes) or len(set(keys)) < len(keys):
        message = _("Each attribute of a label needs its own name and its own key.")
        raise Refused("bad_attribute", message).at(field="attributes")
    if sum(len(attribute["choices"]) for attribute in attributes) > MAX_CHOICES:
        message = _("The attributes of a label may have %(limit)s choices in all.")
        raise Refused("bad_attribute", message, limit=MAX_CHOICES).at(field="attributes")
    return attributes


def check_values(label: Label, given: Mapping[str, str]) -> None:
    """Refuse an entity's attribute, or a value of one, that its label does not have."""
    choices = {attribute["name"]: attribute["choices"] for attribute in label.attributes}
    for name, value in given.items():
        if value not in choices.get(name, ()):
            known = "; ".join(f"{each}: {'/'.join(values)}" for each, values in choices.items()) or "—"
            message = _("The label %(label)s does not allow %(name)s = %(value)s. It allows: %(known)s.")
            error = Refused("bad_attribute", message, label=label.name, name=name, value=value, known=known)
            raise error.at(field="attributes")


def with_defaults(label: Label, given: Mapping[str, str]) -> dict[str, str]:
    """Give each of a label's attributes its value: the given one if the label allows it, or else the default."""
    values = {}
    for attribute in label.attributes:
        name = attribute["name"]
        if value := given[name] if given.get(name) in attribute["choices"] else attribute["default"]:
            values[name] = value
    return values
