"""What a project's labels must keep to: their number, names, colours and keys."""

import re
from collections import Counter
from collections.abc import Sequence

from django.utils.translation import gettext_noop as _

from annotator.projects.attributes import checked_attributes
from annotator.projects.models import Label
from extraction.errors import Refused
from extraction.records import check_name

MAX_LABELS = 2000
MAX_DESCRIPTION = 10_000  # characters of a definition, a list of examples, or a project's description
COMMAND_KEYS = "abghnqrsy?/[]"  # the editor's own; frontend/src/editor/input/keys.ts has the same list


def check_description(text: str, field: str) -> str:
    """Refuse a description past the limit: every annotation page carries those of all labels."""
    if len(text) > MAX_DESCRIPTION:
        message = _("Keep it under %(limit)s characters.")
        raise Refused("too_long", message, limit=MAX_DESCRIPTION).at(field=field)
    return text


def check_room(count: int) -> None:
    """Refuse more labels than a project may have."""
    if count > MAX_LABELS:
        raise Refused("too_many_labels", _("A project may have %(limit)s labels."), limit=MAX_LABELS)


def _attribute_keys(label: Label) -> list[str]:
    return [attribute["key"] for attribute in label.attributes if attribute["key"]]


def taken_keys(labels: Sequence[Label]) -> set[str]:
    """Collect the keys of these labels and of their attributes."""
    return {key for label in labels for key in (label.key, *_attribute_keys(label))}


def _check_key(key: str, holder: Label | None, field: str) -> None:
    if key in COMMAND_KEYS:
        raise Refused("key_taken", _("The key %(key)s is a command of the editor."), key=key).at(field=field)
    if not re.fullmatch("[0-9a-z]", key):
        raise Refused("bad_key", _("A key is one digit or one letter from a to z.")).at(field=field)
    if holder:
        message = _("The key %(key)s belongs to the label %(name)s.")
        raise Refused("key_taken", message, key=key, name=holder.name).at(field=field)


def _check_keys(label: Label, labels: Sequence[Label]) -> None:
    # Labels may share an attribute's key, since it acts on one entity at a time.
    for key in _attribute_keys(label):
        _check_key(key, next((other for other in labels if other.key == key), None), "attributes")
    if label.key:
        holders = (other for other in labels if other is not label and label.key in taken_keys([other]))
        _check_key(label.key, next(holders, None), "key")


def check_labels(labels: Sequence[Label], changed: Sequence[Label]) -> None:
    """Refuse a changed label that is wrong in itself, or clashes with another of the active ones."""
    names = Counter((label.kind, label.name) for label in labels)
    for label in changed:
        check_name(label.name, "name")
        if names[label.kind, label.name] > 1:
            message = _("There is already a label named %(name)s.")
            raise Refused("name_taken", message, name=label.name).at(field="name")
        if not re.fullmatch("#[0-9a-fA-F]{6}", label.color):
            raise Refused("bad_color", _("Write a colour like #1f6fb2.")).at(field="color")
        if label.group:
            check_name(label.group, "group")
        label.attributes = checked_attributes(label.attributes)
    for label in changed:
        _check_keys(label, labels)
