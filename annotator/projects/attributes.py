"""A label's attributes. Each is a choice, a free text or a code from a list, and may have a default and a key."""

from collections.abc import Iterable, Mapping
from typing import Any, Literal, TypedDict

from django.utils.translation import gettext_lazy
from django.utils.translation import gettext_noop as _

from annotator.projects.models import Label
from extraction.errors import Refused
from extraction.records import check_name

MAX_CHOICES = 20_000
KINDS = {"choice": gettext_lazy("Choice"), "text": gettext_lazy("Free text"), "code": gettext_lazy("Code")}


class Attribute(TypedDict):
    name: str
    kind: Literal["choice", "text", "code"]
    choices: list[str]  # only a choice has any
    default: str  # empty: an entity has no value until it is given one
    required: bool
    key: str


def _checked(row: Mapping[str, Any]) -> Attribute:
    name = check_name(row.get("name"), "attributes")
    kind: Literal["choice", "text", "code"] = row.get("kind") or "choice"
    given = row.get("choices", ()) if kind == "choice" else ()
    choices = list(dict.fromkeys(check_name(choice, "attributes") for choice in given))
    default = check_name(row["default"], "attributes") if row.get("default") else ""
    if kind == "choice" and (not choices or default not in ("", *choices)):
        message = _("The attribute %(name)s needs choices, and its default must be one of them.")
        raise Refused("bad_attribute", message, name=name).at(field="attributes")
    return {
        "name": name,
        "kind": kind,
        "choices": choices,
        "default": default,
        "required": bool(row.get("required")),
        "key": (row.get("key") or "").lower(),
    }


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


def _allows(attribute: Attribute, value: str | None) -> bool:
    return value in attribute["choices"] if attribute["kind"] == "choice" else bool(value)


def check_values(label: Label, given: Mapping[str, str]) -> None:
    """Refuse an entity's attribute, or a choice of one, that its label does not have."""
    attributes = {attribute["name"]: attribute for attribute in label.attributes}
    for name, value in given.items():
        if name not in attributes or not _allows(attributes[name], value):
            known = "; ".join(f"{each}: {'/'.join(a['choices']) or '…'}" for each, a in attributes.items())
            message = _("The label %(label)s does not allow %(name)s = %(value)s. It allows: %(known)s.")
            values = {"label": label.name, "name": name, "value": value, "known": known or "—"}
            raise Refused("bad_attribute", message, **values).at(field="attributes")


def with_defaults(label: Label, given: Mapping[str, str]) -> dict[str, str]:
    """Give each of a label's attributes its value: the given one if the label allows it, or else the default."""
    values = {}
    for attribute in label.attributes:
        name = attribute["name"]
        if value := given[name] if _allows(attribute, given.get(name)) else attribute["default"]:
            values[name] = value
    return values


def code_attributes(label: Label) -> list[str]:
    """Name a label's attributes that hold a code."""
    return [attribute["name"] for attribute in label.attributes if attribute["kind"] == "code"]
