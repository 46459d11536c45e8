"""What a submit must fill in: a category of each required group, and each required attribute."""

from collections import Counter
from collections.abc import Collection

from django.utils.translation import gettext_noop as _

from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from annotator.workflow.purposes import purpose_of
from extraction.errors import Refused
from extraction.spans import Answer


def required_groups(task: Task) -> list[str]:
    """Name the groups in which a task must choose a category. Older work need not have a newer group's."""
    groups = {name: group for name, group in label_set(task.project).groups.items() if group.required}
    unasked = purpose_of(task).unasked(task) if groups else frozenset()
    return [name for name, group in groups.items() if not unasked.issuperset(group.names)]


def check_categories(task: Task, answer: Answer, covered: Collection[int]) -> None:
    """Refuse two categories of a group that allows one, and none of a group that is required."""
    labels = label_set(task.project)
    chosen = Counter(labels.named(category.label, "category").group for category in answer.categories)
    for name, count in chosen.items():
        if count > 1 and not labels.groups[name].multiple:
            message = _("A document can have only one of these categories: %(names)s.")
            names = ", ".join(labels.groups[name].names[:30])
            raise Refused("too_many_categories", message, names=names).at(field="categories")
    for name in required_groups(task):
        if name not in chosen and not labels.unknown(covered).issuperset(labels.groups[name].names):
            message = _("Choose one of these categories: %(names)s.")
            names = ", ".join(labels.groups[name].names[:30])
            raise Refused("category_required", message, names=names).at(field="categories")


def check_required_attributes(task: Task, answer: Answer) -> None:
    """Refuse an entity that lacks a required attribute, unless earlier work on the document has it just so."""
    labels = label_set(task.project)
    lacking = [
        (span, attribute["name"])
        for span in answer.entities
        for attribute in labels.named(span.label).attributes
        if attribute["required"] and attribute["name"] not in span.attributes
    ]
    if not lacking:
        return
    unasked = purpose_of(task).unasked(task)
    earlier = [] if task.blind else task.document.annotations.all()
    had = [span for revision in earlier for span in revision.answer(labels).entities]
    for span, name in lacking:
        if span.label not in unasked and not any(
            other == span and name not in other.attributes for other in had
        ):
            message = _("“%(text)s” needs a value for %(name)s.")
            text = task.document.text[span.start : span.end][:40]
            raise Refused("attribute_required", message, text=text, name=name).at(field="attributes")
