"""Changing rules."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

from django.core.files.storage import default_storage
from django.core.files.uploadedfile import UploadedFile
from django.db import transaction
from django.utils.translation import gettext
from django.utils.translation import gettext_noop as _

from annotator.prelabels.attributes import labels_taking
from annotator.prelabels.models import Rule
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import local_path, store
from extraction.errors import Refused
from extraction.formats import Hints, Source
from extraction.records import check_name
from extraction.rules.matcher import Context
from extraction.rules.patterns import Pattern
from extraction.rules.term_files import read_term_file
from extraction.rules.terms import read_terms

CONTEXT_FIELDS = [field.name for field in fields(Context)]


@dataclass(frozen=True)
class TermList:
    terms: list[str]
    left_out: list[str]  # rows that were taken for a title or a total
    column: str
    columns: list[str]
    codes: dict[str, str]  # by term


def terms_in(upload: UploadedFile[Any], encoding: str = "", code_column: str = "", **hints: Any) -> TermList:
    """Read an uploaded term list. `hints` may name its column and its header row."""
    name = store("uploads", upload)
    try:
        source = Source(local_path(name), upload.name or "", encoding, Hints(**hints))
        terms, seen = read_term_file(source, code_column), source.seen
        return TermList(
            terms, list(dict.fromkeys(seen["left_out"])), seen["column"], seen["columns"], seen["codes"]
        )
    finally:
        default_storage.delete(name)


def listed_rules(project: Project) -> list[Rule]:
    """List a project's rules, without those of deleted labels."""
    names = label_set(project).names
    return [
        r
        for r in project.rules.defer("body", "codes").order_by("id")
        if r.label_id is None or r.label_id in names
    ]


def _check_values(rule: Rule) -> None:
    if not (rule.sets and labels_taking(rule, label_set(rule.project))):
        message = _("Choose an attribute and a value that a label allows. Add them to the label first.")
        raise Refused("bad_attribute", message).at(field="sets")


def fill_rule(
    rule: Rule,
    *,
    label: str | None = None,
    terms: Sequence[str] | None = None,
    codes: Mapping[str, str] | None = None,
    pattern: str | None = None,
    context: Mapping[str, Sequence[str]] | None = None,
    **plain: Any,
) -> Rule:
    """Check and apply changes without saving them, so that a rule can be tried first."""
    for name, value in plain.items():
        setattr(rule, name, value)
    if rule.kind == Rule.Kind.ATTRIBUTE:
        if label is not None:
            rule.label_id = label_set(rule.project).id_of(label) if label else None
        _check_values(rule)
    elif rule.kind != Rule.Kind.STOP and (label is not None or rule.label_id is None):
        rule.label_id = label_set(rule.project).id_of(label or "")
    if rule.kind == Rule.Kind.PATTERN:
        rule.body = rule.body if pattern is None else pattern
        if not rule.body:
            raise Refused("no_pattern", _("Write a pattern, or pick a ready-made one.")).at(field="pattern")
        Pattern(rule.body)
    elif terms is not None or not rule.body:
        kept = read_terms(enumerate("\n".join(terms or ()).split("\n"), 1))
        rule.body, rule.size = "\n".join(kept), len(kept)
    if rule.kind == Rule.Kind.DICTIONARY and (codes or (rule.codes and terms is not None)):
        every = rule.codes | {term: check_name(code, "codes") for term, code in (codes or {}).items()}
        rule.codes = {term: every[term] for term in rule.body.split("\n") if term in every}
    if context is not None:
        if unknown := context.keys() - set(CONTEXT_FIELDS):
            message = _("There is no context field “%(name)s”. Choose from: %(known)s.")
            raise Refused("unknown_context", message, name=min(unknown), known=", ".join(CONTEXT_FIELDS)).at(
                field="context"
            )
        rule.context = {name: list(words) for name, words in context.items() if words}
    rule.name = (rule.name or rule.body[:30].replace("\n", ", "))[:100]
    return rule


@transaction.atomic
def save_rule(rule: Rule) -> Rule:
    """Save a rule, so that it acts on the next task."""
    rule.stamp = uuid.uuid4()
    rule.save()
    rule.project.restamp()
    return rule


@transaction.atomic
def share_wording(project: Project, wording: str, label: str) -> None:
    """Suggest a wording everywhere under this label, or with none, under no label at all.

    It joins that label's shared dictionary, or the shared stop list, and leaves the other shared lists.
    """
    project.lock()
    labels = label_set(project)
    label_id = labels.id_of(label) if label else None
    shared = list(project.rules.filter(shared=True).order_by("id"))
    kind, name = (
        (Rule.Kind.DICTIONARY, _("Shared from the editor"))
        if label
        else (Rule.Kind.STOP, _("Rejected in the editor"))
    )
    new = Rule(project=project, kind=kind, name=gettext(name), label_id=label_id, shared=True)
    own = next((rule for rule in shared if rule.label_id == label_id), new)
    if wording not in (terms := own.body.split("\n")):
        save_rule(fill_rule(own, terms=[*terms, wording]))
    for rule in shared:
        if rule is not own and wording in (terms := rule.body.split("\n")):
            if rest := [term for term in terms if term != wording]:
                save_rule(fill_rule(rule, terms=rest))
            else:
                delete_rule(rule)


@transaction.atomic
def delete_rule(rule: Rule) -> None:
    """Delete a rule."""
    rule.delete()
    rule.project.restamp()
