"""A project's rules as one matcher, built once in each process."""

from functools import lru_cache
from uuid import UUID

from django.db.models import QuerySet

from annotator.prelabels.models import Rule
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.rules import matcher


def compiled(rule: Rule, label: str) -> matcher.Rule:
    """Turn a stored rule into the matcher's."""
    is_pattern = rule.kind == Rule.Kind.PATTERN
    return matcher.Rule(
        label,
        terms=() if is_pattern else rule.body.split("\n"),
        pattern=rule.body if is_pattern else "",
        fold=rule.fold,
        context=matcher.Context(**{name: tuple(words) for name, words in rule.context.items()})
        if rule.context
        else None,
        source=rule.source,
        growing=rule.shared,
    )


@lru_cache(maxsize=16)
def _build(rules: tuple[tuple[int, UUID, str], ...]) -> matcher.Matcher:
    """Keyed by what is in it, so that a label's new colour does not rebuild a large dictionary."""
    rows = Rule.objects.defer("codes").in_bulk([pk for pk, _stamp, _label in rules])
    return matcher.Matcher([compiled(rows[pk], label) for pk, _stamp, label in rules if pk in rows])


def finding_rules(project: Project) -> QuerySet[Rule]:
    """Select the rules in use that find entities or hide them, oldest first."""
    return project.rules.filter(enabled=True).exclude(kind=Rule.Kind.ATTRIBUTE).defer("codes").order_by("id")


@lru_cache(maxsize=256)
def _in_force(project: Project, stamp: UUID) -> tuple[tuple[int, UUID, str], ...]:
    names = label_set(project).names
    rules = finding_rules(project).values_list("id", "stamp", "label")
    return tuple(
        (pk, saved, names.get(label, "")) for pk, saved, label in rules if label is None or label in names
    )


def matcher_for(project: Project) -> matcher.Matcher:
    """Give the matcher of a project's rules as they are now."""
    return _build(_in_force(project, project.stamp))
