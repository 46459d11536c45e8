"""The attribute values that a project's rules suggest, for entities from any source."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from uuid import UUID

from annotator.prelabels.matcher import compiled
from annotator.prelabels.models import Rule
from annotator.projects.attributes import code_attributes, with_defaults
from annotator.projects.codes import unlisted_codes
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Project
from extraction.rules.cues import Cue, Cues, with_value
from extraction.rules.matcher import CONFIDENCE
from extraction.spans import Span
from extraction.text import fold


def labels_taking(rule: Rule, labels: LabelSet) -> set[str]:
    """Name the labels whose attributes allow all that an attribute rule sets."""
    return {
        label.name
        for label in labels.entities
        if (rule.label_id is None or labels.names.get(rule.label_id) == label.name)
        and rule.sets.items() <= with_defaults(label, rule.sets).items()
    }


def cues_of(project: Project, rules: Iterable[Rule]) -> Cues:
    """Compile attribute rules, with the project's stop lists."""
    labels = label_set(project)
    cues = [Cue(compiled(rule, ""), rule.sets, labels_taking(rule, labels), rule.follows) for rule in rules]
    stops = project.rules.filter(kind=Rule.Kind.STOP, enabled=True) if cues else ()
    return Cues(cues, [compiled(stop, "") for stop in stops])


@lru_cache(maxsize=64)
def _cues(project: Project, stamp: UUID) -> Cues:
    return cues_of(project, project.rules.filter(kind=Rule.Kind.ATTRIBUTE, enabled=True).order_by("id"))


@lru_cache(maxsize=32)
def _codes(rule: int, stamp: UUID) -> dict[str, str]:
    """A dictionary's codes, read again only when it is saved."""
    codes, folds = Rule.objects.filter(pk=rule).values_list("codes", "fold").first() or ({}, False)
    return {fold(term) if folds else term: code for term, code in codes.items()}


@lru_cache(maxsize=64)
def _coded_dictionaries(project: Project, stamp: UUID) -> list[tuple[int, UUID, int | None, bool]]:
    rules = project.rules.filter(kind=Rule.Kind.DICTIONARY, enabled=True).exclude(codes={})
    return list(rules.order_by("id").values_list("id", "stamp", "label", "fold"))


def dictionary_code(project: Project, mention: str, label: str) -> str | None:
    """Find the code that one of a label's dictionaries gives to a wording. The older dictionary wins."""
    names = label_set(project).names
    for pk, stamp, label_id, folds in _coded_dictionaries(project, project.stamp):
        if names.get(label_id or 0) == label and (
            code := _codes(pk, stamp).get(fold(mention) if folds else mention)
        ):
            return code
    return None


def _with_code(project: Project, text: str, span: Span) -> Span:
    label = label_set(project).named(span.label)
    for name in code_attributes(label)[:1]:
        code = name not in span.attributes and dictionary_code(
            project, text[span.start : span.end], span.label
        )
        if code and not unlisted_codes(project, label, {name: code}):
            return with_value(span, name, code, CONFIDENCE)
    return span


def with_attributes(project: Project, text: str, spans: Sequence[Span]) -> list[Span]:
    """Give the same entities in the same order, with the values that cues and dictionaries' codes suggest."""
    labels = label_set(project)
    if not any(label.attributes for label in labels.entities):
        return list(spans)
    coded = (_with_code(project, text, s) if ("entity", s.label) in labels.ids else s for s in spans)
    return _cues(project, project.stamp).apply(text, list(coded))
