"""What the guideline's pages and API routes take."""

from rest_framework import serializers

from annotator.guidelines import services
from annotator.web.rest import Input


class GuidelineInput(Input):
    text = serializers.CharField(max_length=services.MAX_TEXT, trim_whitespace=False)
    summary = serializers.CharField(max_length=300, allow_blank=True, default="")
    based_on = serializers.IntegerField(required=False)


class SeenInput(Input):
    version = serializers.IntegerField(min_value=0, required=False)


class NoteInput(Input):
    note = serializers.CharField(max_length=services.MAX_NOTE, allow_blank=True, default="")


class HardCaseInput(NoteInput):
    document = serializers.IntegerField(min_value=1, max_value=2**62)
