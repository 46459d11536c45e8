"""What the quality pages and their API routes take."""

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from annotator.quality.mentions import MAX_PLACES
from annotator.web.rest import Input

_ID = 2**62


class AgreementQuery(Input):
    batch = serializers.IntegerField(min_value=1, max_value=_ID, default=None)
    meta = serializers.CharField(allow_blank=True, default="", trim_whitespace=False)


class Period(Input):
    since = serializers.DateField(default=None, allow_null=True)
    until = serializers.DateField(default=None, allow_null=True)


class QualificationInput(Input):
    username = serializers.CharField()
    admit = serializers.BooleanField(default=False)


class WordingQuery(Input):
    wording = serializers.CharField(max_length=1000, trim_whitespace=False)


class Place(Input):
    document = serializers.IntegerField(min_value=1, max_value=_ID)
    start = serializers.IntegerField(min_value=0)


class FixInput(WordingQuery):
    label = serializers.CharField(allow_blank=True, trim_whitespace=False)  # type: ignore[assignment]  # DRF's too
    places = serializers.ListField(child=Place(), max_length=MAX_PLACES)

    def validate_places(self, places: list[dict[str, int]]) -> list[tuple[int, int]]:
        return [(place["document"], place["start"]) for place in places]


class DoubtInput(Input):
    size = serializers.IntegerField(label=_("Documents"), min_value=1, max_value=2000, default=100)


class LetThrough(Input):
    allowed = serializers.BooleanField()


class FinalInput(Input):
    version = serializers.IntegerField(
        label=_("Model version"), min_value=1, max_value=2**31 - 1
    )  # its number
    target = serializers.FloatField(label=_("Target strict F1"), min_value=0, max_value=1)

    def validate_target(self, target: float) -> float:
        if not target > 0:  # NaN too
            raise serializers.ValidationError(_("State a target above 0."))
        return target


class AgreementDocumentsQuery(AgreementQuery):
    of = serializers.ListField(
        child=serializers.CharField(allow_blank=True, trim_whitespace=False), default=list
    )
    offset = serializers.IntegerField(min_value=0, default=0)
