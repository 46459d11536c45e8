"""Labels and attributes, as the API and schema files give them."""

from typing import Any

from rest_framework import serializers

from annotator.projects.attributes import KINDS
from annotator.projects.label_checks import MAX_LABELS
from annotator.projects.models import Label
from annotator.web.rest import Input


class _MayBeRequired(Input):
    def get_fields(self) -> dict[str, Any]:
        # Declared here because every DRF field has an attribute of this name.
        return super().get_fields() | {"required": serializers.BooleanField(required=False)}


class AttributeInput(_MayBeRequired):
    name = serializers.CharField()
    kind = serializers.ChoiceField(list(KINDS), required=False)
    choices = serializers.ListField(child=serializers.CharField(), required=False)
    default = serializers.CharField(required=False, allow_blank=True)
    key = serializers.CharField(required=False, allow_blank=True)


class SharedAttributeInput(AttributeInput):
    labels = serializers.ListField(child=serializers.CharField(), min_length=1)


class LabelChange(_MayBeRequired):
    name = serializers.CharField()
    key = serializers.CharField(required=False, allow_blank=True)
    color = serializers.CharField(required=False)
    description = serializers.CharField(required=False, allow_blank=True)
    group = serializers.CharField(required=False, allow_blank=True)
    multiple = serializers.BooleanField(required=False, help_text="A category's group allows several.")
    examples = serializers.CharField(required=False, allow_blank=True)
    attributes = serializers.ListField(child=AttributeInput(), required=False)
    heads = serializers.ListField(child=serializers.CharField(), required=False)
    tails = serializers.ListField(child=serializers.CharField(), required=False)


class LabelInput(LabelChange):
    kind = serializers.ChoiceField(Label.Kind.values, default="entity")


class LabelRemoval(Input):
    confirm = serializers.BooleanField(default=False)
    merge_into = serializers.IntegerField(required=False)


class SchemaInput(Input):
    labels = serializers.ListField(child=LabelInput(), max_length=MAX_LABELS)


class CodeListInput(Input):
    attribute = serializers.CharField()
    file = serializers.FileField()
    encoding = serializers.CharField(default="")
