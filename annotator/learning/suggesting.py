"""Model suggestions are made in advance, so that an annotator never waits for the model."""

from collections.abc import Sequence
from datetime import timedelta

from django.db.models import Exists, OuterRef, Q
from django.utils import timezone

from annotator.corpus.selectors import unlabelled
from annotator.corpus.splits import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import serving_model
from annotator.learning.serving import run_model
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import label_set
from extraction.chunks import chunks
from extraction.selection.doubt import doubt
from extraction.spans import Answer

HEAD = 300  # documents kept scored ahead of the annotators
CHUNK_CHARACTERS = 10_000  # a few seconds' work, between looks at the job row
AFTER_FAILURE = timedelta(minutes=10)


def score_documents(run: Run, version: ModelVersion, ids: Sequence[int]) -> None:
    project, done = run.project, 0
    labels, band = label_set(project), (project.options.band_low, project.options.band_high)
    rows = (
        row
        for part in chunks(ids, 500)
        for row in list(learnable(project).filter(pk__in=part).values_list("pk", "text"))
    )
    for chunk in chunks(rows, CHUNK_CHARACTERS, lambda row: len(row[1])):
        run.progress("scoring", done / len(ids))
        suggestions = [
            Suggestion(
                document_id=pk,
                source=Suggestion.Source.MODEL,
                version=version.pk,
                entities=labels.pack(Answer(found.entities))[0],
                doubt=doubt(found.candidates, band),
            )
            for (pk, _text), found in zip(
                chunk, run_model(version, [text for _pk, text in chunk]), strict=True
            )
        ]
        Suggestion.objects.bulk_create(
            suggestions,
            update_conflicts=True,
            unique_fields=["document", "source"],
            update_fields=["version", "entities", "doubt"],
        )
        done += len(chunk)


def scored_by(version: ModelVersion) -> Exists:
    return Exists(
        Suggestion.objects.filter(document=OuterRef("pk"), source=Suggestion.Source.MODEL, version=version.pk)
    )


def _unscored_head(version: ModelVersion) -> list[int]:
    project = version.project
    waiting = project.tasks.filter(state="open", purpose="label", second=False).order_by("priority", "id")
    head = list(waiting.values_list("document", flat=True)[:HEAD])
    if project.solo:
        head += unlabelled(project).order_by("id").values_list("pk", flat=True)[:HEAD]
    missing = set(learnable(project).filter(~scored_by(version), pk__in=head).values_list("pk", flat=True))
    return [pk for pk in head if pk in missing]


def suggest(run: Run) -> None:
    version = serving_model(run.project)
    ids = _unscored_head(version) if version else []
    if version:
        score_documents(run, version, ids)
    with run.finish() as result:
        result["scored"] = len(ids)


def suggest_where_due() -> None:
    for version in ModelVersion.objects.filter(serving=True).select_related("project"):
        resting = Q(
            state__in=[Job.State.FAILED, Job.State.CANCELLED], finished__gt=timezone.now() - AFTER_FAILURE
        )
        busy = version.project.jobs.filter(Q(state__in=Job.OPEN) | resting, kind="suggest")
        if not busy.exists() and _unscored_head(version):
            jobs.enqueue(jobs.create(project=version.project, kind="suggest"))
