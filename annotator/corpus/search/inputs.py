"""How a selection of documents is written in an address or a request."""

from rest_framework import serializers

from annotator.corpus.models import Document
from annotator.corpus.search.listing import BY_METADATA, SORTS
from annotator.corpus.search.selection import STATUSES
from annotator.web.rest import Input

_LARGEST = 2**62


class SelectionInput(Input):
    q = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False, max_length=1000)
    id = serializers.CharField(required=False, allow_blank=True, help_text="The record's own id.")
    review = serializers.ChoiceField(Document.Review.values, required=False, allow_blank=True)
    mention = serializers.CharField(
        required=False, allow_blank=True, max_length=1000, help_text="An entity's text."
    )
    attribute = serializers.CharField(required=False, allow_blank=True, help_text="name=value")
    category = serializers.CharField(required=False, allow_blank=True, trim_whitespace=False)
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


class SortedInput(SelectionInput):
    sort = serializers.RegexField(
        rf"^-?({'|'.join(SORTS)}|{BY_METADATA}.+)\Z",
        default="",
        allow_blank=True,
        trim_whitespace=False,
        help_text=f"{', '.join(SORTS)} or {BY_METADATA}KEY. A leading - reverses it.",
    )


class SearchInput(SortedInput):
    cursor = serializers.IntegerField(default=0, min_value=0, max_value=_LARGEST)
    limit = serializers.IntegerField(default=100, min_value=1)
    count = serializers.BooleanField(default=False, help_text="Also count the matches.")


class SearchPageInput(SortedInput):
    page = serializers.IntegerField(default=1, min_value=1, max_value=10**9)
    columns = serializers.ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False), required=False, max_length=50
    )
