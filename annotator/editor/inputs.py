"""What the editor's pages and API routes take."""

from rest_framework import serializers

from annotator.editor import parked_tasks, shared_mentions
from annotator.web.rest import Input
from annotator.workflow.purposes import PURPOSES


class WordingInput(Input):
    text = serializers.CharField(trim_whitespace=False)
    label = serializers.CharField(trim_whitespace=False, allow_blank=True)  # type: ignore[assignment]  # DRF's too


class SaveInput(Input):
    """Beside `entities` and `relations`."""

    version = serializers.IntegerField(required=False)
    writer = serializers.CharField(default="", max_length=40)
    wordings = serializers.ListField(child=WordingInput(), default=list, max_length=1000)


class SubmitInput(SaveInput):
    covered = serializers.ListField(
        child=serializers.IntegerField(),
        required=False,
        help_text="The ids of the labels that were looked for; all by default.",
    )


class DraftInput(SaveInput):
    version = serializers.IntegerField()


class QuestionInput(Input):
    text = serializers.CharField(max_length=2000)
    start = serializers.IntegerField(default=0)
    end = serializers.IntegerField(default=0)


class SettleInput(Input):
    action = serializers.ChoiceField(parked_tasks.ACTIONS, default="answer")
    answer = serializers.CharField(default="", allow_blank=True, max_length=2000)


class WorkQuery(Input):
    q = serializers.CharField(default="", allow_blank=True)
    corrected = serializers.BooleanField(default=False)
    before = serializers.IntegerField(default=0, min_value=0, max_value=2**62)


class PrecedentQuery(Input):
    q = serializers.CharField(max_length=shared_mentions.MAX_WORDING)


class KindQuery(Input):
    kind = serializers.ChoiceField(
        sorted({purpose.shown_as for purpose in PURPOSES.values()}),
        default="",
        allow_blank=True,
        help_text="Tasks with this purpose come first, while there are any.",
    )


class CodeQuery(Input):
    label = serializers.CharField()  # type: ignore[assignment]  # DRF's too
    attribute = serializers.CharField()
    mention = serializers.CharField(default="", allow_blank=True, max_length=500, trim_whitespace=False)
    q = serializers.CharField(default="", allow_blank=True, max_length=100)


class HeardInput(Input):
    last = serializers.IntegerField(min_value=0, max_value=2**62)
