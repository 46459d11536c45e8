from typing import Any

from django.shortcuts import get_object_or_404
from rest_framework import serializers
from rest_framework.decorators import api_view
from rest_framework.request import Request
from rest_framework.response import Response

from annotator.accounts.authentication import caller
from annotator.prelabels.models import Rule
from annotator.prelabels.outputs import RuleHits, RuleJson
from annotator.prelabels.rule_stats import rule_records, try_rule
from annotator.prelabels.rules import delete_rule, fill_rule, listed_rules, save_rule, terms_in
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.web.rest import Input, ListOf, Operation, listed
from annotator.workflow.batches.near_gold import require_screened
from extraction.records import dump_record
from extraction.rules.ready_made import READY_MADE


class Labelled(Input):
    def get_fields(self) -> dict[str, Any]:
        # Declared here because every DRF field has an attribute of this name.
        return {"label": serializers.CharField(required=False, allow_blank=True)} | super().get_fields()


class RuleChange(Labelled):
    name = serializers.CharField(required=False)
    terms = serializers.ListField(child=serializers.CharField(allow_blank=True), required=False)
    pattern = serializers.CharField(required=False, trim_whitespace=False)
    fold = serializers.BooleanField(required=False)
    enabled = serializers.BooleanField(required=False)
    codes = serializers.DictField(child=serializers.CharField(), required=False, help_text="By term.")
    sets = serializers.DictField(
        child=serializers.CharField(),
        required=False,
        help_text='An attribute rule\'s values: {"否定": "是"}.',
    )
    follows = serializers.BooleanField(required=False, help_text="Its terms stand after the entities.")

    def get_fields(self) -> dict[str, Any]:
        words = serializers.ListField(child=serializers.CharField())
        return super().get_fields() | {"context": serializers.DictField(child=words, required=False)}


class RuleInput(RuleChange):
    kind = serializers.ChoiceField(Rule.Kind.values, default="pattern")
    ready_made = serializers.ChoiceField(list(READY_MADE), required=False)


class DictionaryInput(Labelled):
    file = serializers.FileField()
    fold = serializers.BooleanField(default=False)
    encoding = serializers.CharField(default="")
    column = serializers.CharField(default="", help_text="The terms' column, by name or by number from 1.")
    code_column = serializers.CharField(default="", help_text="The column of their codes, likewise.")
    header_row = serializers.IntegerField(default=0, min_value=0, max_value=2**20)
    headerless = serializers.BooleanField(default=False)


def show_rule(rule: Rule) -> dict[str, Any]:
    """Write a rule as the API gives it."""
    shown = {
        name: getattr(rule, name) for name in ("id", "kind", "name", "size", "fold", "context", "enabled")
    }
    if rule.kind == Rule.Kind.ATTRIBUTE:
        shown |= {"sets": rule.sets, "follows": rule.follows}
    return shown | {"label": label_set(rule.project).names.get(rule.label_id or 0)}


def _new_rule(request: Request, project_id: int) -> Rule:
    project = member_for(caller(request), project_id, "lead").project
    data = RuleInput.read(request.data)
    if key := data.pop("ready_made", None):
        data = {"name": key} | data | {"pattern": READY_MADE[key].pattern, "fold": True}
    return fill_rule(Rule(project=project), **data)


@Operation("GET", ListOf[RuleJson])
@Operation("POST", RuleJson, takes=RuleInput, status=201)
@api_view(["GET", "POST"])
def rules(request: Request, project_id: int) -> Response:
    """Lists the rules with their hits, or adds one."""
    if request.method == "POST":
        return Response(show_rule(save_rule(_new_rule(request, project_id))), 201)
    project = member_for(caller(request), project_id, "lead").project
    records = rule_records(project)
    return listed(
        [
            show_rule(each) | {count: records[each.source][count] for count in ("hits", "offered", "kept")}
            for each in listed_rules(project)
        ]
    )


@Operation("POST", RuleHits, takes=RuleInput)
@api_view(["POST"])
def trial(request: Request, project_id: int) -> Response:
    """Tries a rule on the project's texts, without saving it."""
    tried = _new_rule(request, project_id)
    require_screened(tried.project)
    found = try_rule(tried)
    return Response(
        {"texts": found.texts, "hits": found.hits, "examples": [dump_record(e) for e in found.examples]}
    )


@Operation("GET", RuleJson)
@Operation("PATCH", RuleJson, takes=RuleChange)
@Operation("DELETE")
@api_view(["GET", "PATCH", "DELETE"])
def rule(request: Request, project_id: int, rule_id: int) -> Response:
    """Gives, changes or deletes a rule."""
    found = get_object_or_404(member_for(caller(request), project_id, "lead").project.rules, pk=rule_id)
    if request.method == "DELETE":
        delete_rule(found)
        return Response(status=204)
    if request.method == "PATCH":
        save_rule(fill_rule(found, **RuleChange.read(request.data, partial=True)))
    body = {"pattern": found.body} if found.kind == Rule.Kind.PATTERN else {"terms": found.body.split("\n")}
    return Response(show_rule(found) | body | ({"codes": found.codes} if found.codes else {}))


@Operation("POST", RuleJson, takes=DictionaryInput, status=201)
@api_view(["POST"])
def dictionaries(request: Request, project_id: int) -> Response:
    """Makes a dictionary of an uploaded term list."""
    project = member_for(caller(request), project_id, "lead").project
    data = DictionaryInput.read(request.data)
    upload = data.pop("file")
    new = Rule(project=project, kind=Rule.Kind.DICTIONARY, name=upload.name)
    found = terms_in(
        upload,
        **{
            name: data.pop(name) for name in ("encoding", "column", "code_column", "header_row", "headerless")
        },
    )
    saved = save_rule(fill_rule(new, terms=found.terms, codes=found.codes, **data))
    return Response(show_rule(saved) | {"left_out": found.left_out}, 201)
