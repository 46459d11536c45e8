"""What the pages and routes of machine batches take, beside a selection."""

from django.utils.translation import gettext_lazy as _
from rest_framework import serializers

from annotator.autolabel.labellers import MODEL, SOURCES
from annotator.corpus.search.inputs import SelectionInput
from annotator.web.rest import Input
from annotator.workflow.batches.create import MAX_SIZE


class BarInput(Input):
    max_error = serializers.FloatField(
        label=_("Highest error rate"), min_value=0.001, max_value=0.5, default=0.05
    )

    def validate_max_error(self, value: float) -> float:
        """Refuse NaN, which passes every comparison."""
        if value != value:
            raise serializers.ValidationError(_("A valid number is required."))
        return value


class PlanInput(SelectionInput):
    source = serializers.ChoiceField(  # type: ignore[assignment]  # DRF's too
        SOURCES,
        default=MODEL,
        help_text="The serving model, or the stored suggestions of the LLM or of an import.",
    )


class AutoLabelInput(BarInput, PlanInput):
    pass


class HardestInput(Input):
    size = serializers.IntegerField(label=_("Documents"), min_value=1, max_value=MAX_SIZE, required=False)


class RoundsInput(BarInput, HardestInput):
    pass
