"""Adding, changing, merging and deleting a project's labels."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from django.db import transaction
from django.utils.translation import gettext_noop as _

from annotator.projects.label_checks import check_description, check_labels, check_room, taken_keys
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Project
from extraction.errors import Refused

DEFAULT_KEYS = "123456789"
# Far apart in hue, and dark enough to carry white text.
COLORS = [
    "#1f6fb2",
    "#c2410c",
    "#15803d",
    "#7e3fb8",
    "#b4236b",
    "#0f766e",
    "#8a6100",
    "#4f46e5",
    "#b91c1c",
    "#52606d",
]


def _enlist(label: Label, others: Sequence[Label], keys: set[str]) -> None:
    """Give a label that becomes active the next colour, and the next key."""
    label.active, label.color = True, COLORS[len(others) % len(COLORS)]
    if label.kind != Label.Kind.RELATION:
        label.key = next((key for key in DEFAULT_KEYS if key not in keys), "")
        keys.add(label.key)


def _join_group(label: Label, labels: Sequence[Label], changes: Mapping[str, Any], *, joins: bool) -> None:
    """Keep one group's categories alike. A new group allows one of them, and those in none allow several."""
    mates = [o for o in labels if o is not label and (o.kind, o.group) == (label.kind, label.group)]
    for name, unset in (("multiple", not label.group), ("required", False)):
        if name in changes:
            for mate in mates:
                setattr(mate, name, changes[name])
        elif joins:
            setattr(label, name, getattr(mates[0], name) if mates else unset)


def _apply(label: Label, changes: Mapping[str, Any]) -> None:
    if label.pk and label.name and changes.get("name", label.name) != label.name:
        label.former_names = [*dict.fromkeys([*label.former_names, label.name])]
    for name, value in changes.items():
        if name in ("description", "examples"):
            check_description(value, name)
        if name not in ("heads", "tails"):
            setattr(label, name, value.lower() if name == "key" else value)


def _state(label: Label) -> list[Any]:
    return [getattr(label, field.attname) for field in Label._meta.concrete_fields]


@transaction.atomic
def save_labels(project: Project, changed: Sequence[tuple[Label, Mapping[str, Any]]]) -> None:
    """Make or change labels together, so that two may swap their keys or their names.

    One that becomes active gets the next colour and key unless given others. `heads` and `tails` are given as names.
    """
    project.lock()
    current = list(project.labels.filter(active=True).order_by("id"))
    before, own = {label.pk: _state(label) for label in current}, {label.pk: label for label, _c in changed}
    labels = [own.get(label.pk, label) for label in current]
    check_room(len(labels) + sum(label.pk not in before for label, _changes in changed))
    keys = taken_keys(labels) | {changes.get("key", "").lower() for _label, changes in changed}
    keys |= {each.get("key", "") for _label, changes in changed for each in changes.get("attributes", ())}
    for label, changes in changed:
        new, group = label.pk not in before, label.group
        if new:
            _enlist(label, labels, keys)
            labels.append(label)
        _apply(label, changes)
        if label.kind == Label.Kind.CATEGORY:
            _join_group(label, labels, changes, joins=new or label.group != group)
    check_labels(labels, [label for label, _changes in changed])
    stale = [label for label in labels if _state(label) != before.get(label.pk)]
    # Out of the way first, or a swap would break the constraint on names halfway.
    Label.objects.filter(pk__in=[label.pk for label in stale if label.pk]).update(active=False)
    for label in stale:
        label.save()
    project.restamp()
    ends = [(label, name, c[name]) for label, c in changed for name in ("heads", "tails") if name in c]
    for label, name, names in ends:  # last, as they may name labels that were made just now
        setattr(label, name, [label_set(project).id_of(each) for each in names])
        label.save(update_fields=[name])
    if ends:
        project.restamp()


def save_label(label: Label, **changes: Any) -> Label:
    """Make or change one label."""
    save_labels(label.project, [(label, changes)])
    return label


def add_label(*, project: Project, name: str, kind: str = Label.Kind.ENTITY, **details: Any) -> Label:
    """Add a label."""
    return save_label(Label(project=project, kind=kind, name=name), **details)


def add_labels_named(project: Project, names: Iterable[str], kind: str, group: str = "") -> None:
    """Add several labels, or none if one is refused."""
    save_labels(project, [(Label(project=project, kind=kind, name=name), {"group": group}) for name in names])


@transaction.atomic
def retire_label(label: Label, *, merge_into: Label | None = None) -> None:
    """Delete or merge a label. Callers first show what uses it."""
    label.project.lock()
    if merge_into:
        merge_into.refresh_from_db()
        if merge_into == label or not merge_into.active or merge_into.kind != label.kind:
            raise Refused("bad_merge", _("Merge into another label of the same kind.")).at(field="merge_into")
    label.active, label.merged_into = False, merge_into
    label.save(update_fields=["active", "merged_into"])
    label.project.restamp()
