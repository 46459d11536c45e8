"""Each label's threshold, from what its lead wants and a sweep on dev."""

from functools import lru_cache
from uuid import UUID

from django.db import transaction

from annotator.learning.models import Evaluation, LabelAim, ModelVersion
from annotator.projects.models import Label
from extraction.models.inference.thresholds import Threshold, sweep


@lru_cache(maxsize=32)
def _swept(version_id: int, project_id: int, stamp: UUID) -> dict[int, Threshold]:
    outcomes = Evaluation.objects.filter(version=version_id).values_list("outcomes", flat=True).first() or {}
    found = {}
    for aim in LabelAim.objects.filter(label__project=project_id):
        on_dev = outcomes.get(str(aim.label_id), {"found": [], "expected": 0})
        found[aim.label_id] = sweep(on_dev["found"], on_dev["expected"], aim=aim.aim, precision=aim.precision)
    return found


def swept(version: ModelVersion) -> dict[int, Threshold]:
    """Find the threshold of each label that has an aim. The others keep the model's own."""
    return _swept(version.pk, version.project_id, version.project.stamp)


def stated_thresholds(version: ModelVersion) -> dict[int, float]:
    """Give those thresholds as plain numbers, by label id."""
    return {label: threshold.value for label, threshold in swept(version).items()}


@transaction.atomic
def set_aim(label: Label, *, aim: str = LabelAim.Aim.BALANCED, precision: float | None = None) -> None:
    """Say what a lead wants of a label's predictions."""
    if aim == LabelAim.Aim.BALANCED and precision is None:
        LabelAim.objects.filter(label=label).delete()
    else:
        LabelAim.objects.update_or_create(label=label, defaults={"aim": aim, "precision": precision})
    label.project.restamp()
