"""What the language model's pages and routes take."""

from rest_framework import serializers

from annotator.corpus.search.inputs import SelectionInput
from annotator.learning.llm.runs import PURPOSES
from annotator.web.rest import Input
from extraction.formats import WRITERS

MAX_INSTRUCTIONS = 8000


class EndpointInput(Input):
    name = serializers.CharField(max_length=100, required=False, allow_blank=True)
    url = serializers.CharField(max_length=500)
    model = serializers.CharField(max_length=200)
    key = serializers.CharField(
        max_length=500,
        required=False,
        allow_blank=True,
        help_text="If it is not given, the stored one stays while the address names the same server.",
    )
    extra = serializers.DictField(required=False, help_text="More fields for each request. A null drops one.")
    daily_requests = serializers.IntegerField(min_value=0, max_value=10**7, default=1000)
    parallel = serializers.IntegerField(min_value=1, max_value=64, default=4)
    texts_per_request = serializers.IntegerField(min_value=1, max_value=50, default=8)
    characters_per_request = serializers.IntegerField(min_value=100, max_value=20_000, default=600)


class FirstEndpointInput(Input):
    url = serializers.CharField(max_length=500, allow_blank=True)
    model = serializers.CharField(max_length=200, default="")
    key = serializers.CharField(max_length=500, required=False, allow_blank=True)
    daily_requests = serializers.IntegerField(min_value=0, max_value=10**7, default=1000)


class SetupInput(Input):
    endpoint = serializers.IntegerField(
        required=False,
        allow_null=True,
        min_value=0,
        max_value=2**31 - 1,
        help_text="Only an admin may pick it.",
    )
    instructions = serializers.CharField(max_length=MAX_INSTRUCTIONS, required=False, allow_blank=True)


class TryInput(Input):
    instructions = serializers.CharField(
        max_length=MAX_INSTRUCTIONS, required=False, allow_blank=True, help_text="They replace the project's."
    )
    dev = serializers.BooleanField(
        default=False, help_text="Whether to send dev's texts. Otherwise the pool's accepted ones are used."
    )
    size = serializers.IntegerField(min_value=1, max_value=1000, default=200)


class RunInput(SelectionInput):
    purpose = serializers.ChoiceField(
        PURPOSES, required=False, help_text="By default all with a selection, and cold_start with none."
    )
    size = serializers.IntegerField(
        min_value=1,
        max_value=10**9,
        required=False,
        help_text="By default no limit for all, and 50 otherwise.",
    )
    max_tokens = serializers.IntegerField(min_value=1, max_value=10**12, required=False)


class LabelsInput(Input):
    format = serializers.ChoiceField(list(WRITERS), default="jsonl")
