"""The table in which all labels are edited at once."""

from itertools import count
from typing import Any

import orjson
from django.core.paginator import Paginator
from django.db import transaction
from django.http import QueryDict
from django.utils.translation import gettext as _

from annotator.projects.label_changes import save_labels
from annotator.projects.labels import label_set
from annotator.projects.models import Label, Project
from annotator.projects.shared_attributes import shared_attributes

PAGE = 100  # rows; Django takes 1,000 fields in a form
_COLUMNS = ("name", "color", "key", "group", "description")
_GROUP_COLUMNS = ("multiple", "required")


def _typed(posted: QueryDict, label: Label, name: str) -> str | bool:
    value = posted.get(f"{name}-{label.pk}", "")
    return bool(value) if name in _GROUP_COLUMNS else value.replace("\r\n", "\n").strip()


def _row(label: Label, columns: tuple[str, ...], prefix: str, posted: QueryDict) -> dict[str, Any]:
    """`seen` is what the page first showed, so that a save changes only what this person changed."""
    stored = {name: getattr(label, name) for name in columns}
    seen = posted.get(f"{prefix}-{label.pk}")
    shown = {name: _typed(posted, label, name) for name in columns} if seen else stored
    return {"label": label, "seen": seen or orjson.dumps(stored).decode(), **shown}


def context(project: Project, page_number: str | None, posted: QueryDict) -> dict[str, Any]:
    """Give one page of the table, with what was typed into it if that was refused."""
    labels = label_set(project)
    page = Paginator(labels.active, PAGE).get_page(page_number)
    # A group's settings are saved through any one of its categories.
    groups = {label.group: label for label in page if label.kind == Label.Kind.CATEGORY}
    return {
        "page": page,
        "rows": [_row(label, _COLUMNS, "seen", posted) for label in page],
        "groups": [
            _row(label, _GROUP_COLUMNS, "seen-group", posted) | {"names": labels.groups[name].names}
            for name, label in groups.items()
        ],
        "attributes": shared_attributes(project),
        "has_entities": bool(labels.entities),
    }


def _changes(label: Label, columns: tuple[str, ...], prefix: str, posted: QueryDict) -> dict[str, Any]:
    try:
        seen = dict(orjson.loads(posted.get(f"{prefix}-{label.pk}", "{}")))
    except ValueError, TypeError:
        return {}
    typed = {name: _typed(posted, label, name) for name in columns if name in seen}
    return {name: value for name, value in typed.items() if value != seen[name]}


@transaction.atomic
def save(project: Project, posted: QueryDict) -> None:
    """Save the cells that were changed: the groups' first, since a label may be leaving its group."""
    project.lock()
    for columns, prefix in ((_GROUP_COLUMNS, "seen-group"), (_COLUMNS, "seen")):
        labels = project.labels.filter(active=True).order_by("id")
        changed = [(label, found) for label in labels if (found := _changes(label, columns, prefix, posted))]
        if changed:
            save_labels(project, changed)


def group_for(project: Project, names: list[str]) -> str:
    """Name the group of new categories: several make one of their own, and a single one joins the latest."""
    groups = label_set(project).groups
    if groups and len(names) == 1:
        return list(groups)[-1]
    title = _("Category")
    return next(name for n in count(1) if (name := title if n == 1 else f"{title} {n}") not in groups)
