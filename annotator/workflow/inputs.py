"""What the API takes for batches and appeals. A page's small forms are read by the same shapes."""

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from annotator.web.rest import Input
from annotator.workflow.batches.create import MAX_SIZE
from annotator.workflow.batches.lead_actions import REASSIGNABLE
from annotator.workflow.corrections.notes import MAX_WORDS


class SizeInput(Input):
    size = serializers.IntegerField(min_value=1, max_value=MAX_SIZE, default=200)


class BatchInput(Input):
    size = serializers.IntegerField(min_value=1, max_value=MAX_SIZE, required=False)
    kind = serializers.ChoiceField(["regular", "pilot", "gold"], default="regular")
    people = serializers.ListField(child=serializers.CharField(), default=list, max_length=100)
    where = serializers.DictField(child=serializers.CharField(trim_whitespace=False), default=dict)
    due = serializers.DateField(allow_null=True, default=None)
    double_sampling = serializers.BooleanField(
        allow_null=True, default=None, help_text="By default, the project's setting."
    )


class AuthorQuery(Input):
    author = serializers.CharField(allow_blank=True, default="")


class DueInput(Input):
    due = serializers.DateField(label=_("Due date"), allow_null=True)


class ReasonInput(Input):
    reason = serializers.CharField(label=_("Reason"), max_length=MAX_WORDS)


class ReassignInput(Input):
    to = serializers.CharField(allow_blank=True, default="")
    away_from = serializers.CharField(allow_blank=True, default="")
    tasks = serializers.ChoiceField(REASSIGNABLE, allow_blank=True, default="")


class ConfineInput(Input):
    authors = serializers.ListField(child=serializers.CharField(), required=False, max_length=100)


class RulingInput(Input):
    upheld = serializers.BooleanField()
    ruling = serializers.CharField(max_length=MAX_WORDS, allow_blank=True, default="")
