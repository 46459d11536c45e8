"""What the learning pages and their API routes take."""

from rest_framework import serializers

from annotator.learning import llm
from annotator.learning.models import LabelAim
from annotator.web.api import Input


class QuestionsInput(Input):
    size = serializers.IntegerField(min_value=1, max_value=5000, default=200)


class BackfillInput(Input):
    every = serializers.BooleanField(default=False, help_text="Also documents with no candidate.")
    llm = serializers.BooleanField(default=False)


class LlmInput(Input):
    purpose = serializers.ChoiceField(llm.PURPOSES, default="cold_start")
    size = serializers.IntegerField(min_value=1, max_value=600, default=50)


class AimInput(Input):
    aim = serializers.ChoiceField(LabelAim.Aim.values, default="balanced")
    precision = serializers.FloatField(min_value=0.01, max_value=1, default=None, allow_null=True)


class RollBackInput(Input):
    to = serializers.IntegerField(default=None, help_text="The version that you expect to serve again.")
