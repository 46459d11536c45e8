"""How a selection of documents is written in an address or a request."""

from rest_framework import serializers

from annotator.corpus.search.selection import STATUSES
from annotator.web.rest import Input

_LARGEST = 2**62


class SelectionInput(Input):
    q = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, max_length=1000)
    status = serializers.ChoiceField([status.value for status in STATUSES], required=False, allow_blank=True)
    label = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)  # type: ignore[assignment]  # the metaclass takes it away
    annotator = serializers.CharField(required=False, allow_blank=True)
    batch = serializers.IntegerField(required=False, allow_null=True, min_value=0, max_value=_LARGEST)
    meta = serializers.CharField(required=False, allow_blank=True, help_text="key=value")
    ids = serializers.ListField(
        child=serializers.IntegerField(min_value=0, max_value=_LARGEST),
        required=False,
        max_length=10_000,
        help_text="Values of `pk`.",
    )


class SearchInput(SelectionInput):
    cursor = serializers.IntegerField(default=0, min_value=0, max_value=_LARGEST)
    limit = serializers.IntegerField(default=100, min_value=1)


class SearchPageInput(SelectionInput):
    after = serializers.IntegerField(default=0, min_value=0, max_value=_LARGEST)
