"""Three monitors on `predict`'s traffic: the texts, the labels' shares, and low confidence."""

from dataclasses import asdict
from typing import Any

from django.db import transaction
from django.db.models import Sum
from django.utils.translation import gettext as _

from annotator.learning.models import ModelVersion, MonitorReading, TrafficCount
from annotator.learning.selectors import serving_model
from annotator.projects import audit
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.drift import Profile, Traffic, findings

WINDOW = 200  # texts, at least
PLOTTED = 100


@transaction.atomic
def _read(version: ModelVersion) -> None:
    version.project.lock()
    rows, live = (
        dict(TrafficCount.objects.filter(version=version).values_list("pk", "counts")[:5000]),
        Traffic(),
    )
    for counts in rows.values():
        live += Traffic.from_json(counts)
    if live.texts < WINDOW:
        return
    TrafficCount.objects.filter(pk__in=rows).delete()
    profile = Profile(
        **{name: Traffic.from_json(counts) for name, counts in version.evaluation.profile.items()}
    )
    found = {finding.monitor: asdict(finding) for finding in findings(profile, live)}
    before = version.readings.order_by("id").last()
    reading = MonitorReading.objects.create(version=version, texts=live.texts, findings=found)
    version.readings.filter(
        id__in=list(version.readings.order_by("-id").values_list("id", flat=True)[PLOTTED:])
    ).delete()
    for monitor, finding in reading.findings.items():
        if finding["fires"] and not (before and before.findings[monitor]["fires"]):
            audit.record(
                version.project,
                None,
                "alert.raised",
                monitor=monitor,
                model=version.number,
                value=finding["value"],
            )


def read_monitors() -> None:
    """Judge each version's traffic once there is enough of it."""
    full = TrafficCount.objects.values("version").annotate(total=Sum("texts")).filter(total__gte=WINDOW)
    for version in ModelVersion.objects.filter(pk__in=[row["version"] for row in full]):
        _read(version)


def alerts(project: Project) -> list[dict[str, str]]:
    """List what fires in the serving model's latest reading."""
    version = serving_model(project)
    if not version or not (reading := version.readings.order_by("id").last()):
        return []
    moved = ", ".join(label_set(project).names_of(map(int, reading.findings["labels"]["labels"])))
    messages = {
        "text": _(
            "Live texts differ from the training data in length or characters. Label some, and retrain."
        ),
        "labels": _("In live texts, the share of these labels has doubled or vanished: %(labels)s.")
        % {"labels": moved},
        "confidence": _(
            "The model is unsure of more in live texts than it was on dev. Run feedback, and retrain."
        ),
    }
    return [
        {"monitor": name, "message": message}
        for name, message in messages.items()
        if reading.findings[name]["fires"]
    ]


def readings(project: Project) -> list[dict[str, Any]]:
    """List the serving model's readings, for a plot."""
    rows = MonitorReading.objects.filter(version__project=project, version__serving=True).order_by("id")
    return [
        {"reading": number, "texts": row.texts, "created": row.created.isoformat()}
        | {name: each["value"] for name, each in row.findings.items()}
        for number, row in enumerate(rows, 1)
    ]
