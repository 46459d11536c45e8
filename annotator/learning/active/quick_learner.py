"""The quick learner: refitted every few documents, and only ever used for suggestions."""

import time
from dataclasses import replace
from datetime import timedelta
from typing import TYPE_CHECKING

from cachetools import LRUCache
from django.conf import settings
from django.db.models import Max, Q, QuerySet
from django.db.models.functions import Length

from annotator.corpus.models import Annotation, Document
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.corpus.splits.model_input import dev_examples, hand_to_models
from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.jobs.runner import JobRun
from annotator.learning.models import ModelVersion, QuickFit
from annotator.learning.selectors import ids_of, latest_fit, serving_model, submitted, up_to
from annotator.learning.training.span_answers import span_answers
from annotator.learning.training.trainer_files import knowledge, schema
from annotator.learning.versions.evaluation import predict_all
from annotator.learning.versions.predictor import Predictor, Scorer, one_at_a_time, predictor_of
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.errors import Refused
from extraction.models.inference.scoring import f1_of
from extraction.models.presets import METHOD_RECIPES, RECIPES
from extraction.models.training.data import TrainingData
from extraction.models.training.events import TrainingEvent
from extraction.quality.scores import main_tally
from extraction.spans import Example

if TYPE_CHECKING:
    from extraction.models.decoding.extractor import Extractor

FIRST_FIT = 20  # submitted documents
REFIT = 5  # new annotations, or a twentieth of what it has read if that is more
# The newest work, as much as the encoder's remembered outputs can hold beside the head of the queue.
TRAINING_CHARACTERS = 40_000
DEV_CHARACTERS = 10_000
ANSWERS = 500
AFTER_FAILURE = timedelta(minutes=10)

_encoder = {"ask_again": 0.0}
_fitted: LRUCache[int, Predictor] = LRUCache(16)  # by the QuickFit's id


def _newest(documents: QuerySet[Document], characters: int) -> Q:
    rows = submitted(documents).order_by("-final").values_list("pk", Length("text"))[: characters // 10]
    # One very long text must not turn seconds into an hour.
    ids = up_to(((pk, length) for pk, length in rows if length <= characters), characters)
    return Q(pk__in=ids)


def newest_work(
    project: Project, characters: int, dev_characters: int
) -> tuple[list[Example], list[Example]]:
    """Read the latest submitted work: so much to learn from, and so much of dev to score on."""
    hold_near_duplicates(project)
    learned = dict(hand_to_models(project, _newest(learnable(project), characters)))
    return list(learned.values()), list(
        dev_examples(project, _newest(dev_set(project), dev_characters)).values()
    )


def fit_head(run: JobRun, data: TrainingData) -> tuple[Extractor, Refused | None]:
    """Fit the quick learner. If the encoder cannot be had, a feature CRF stands in, and the reason comes with it."""
    from extraction.models.quick import fit_quickly, fit_without_encoder

    def report(event: TrainingEvent) -> None:
        run.progress(event["stage"], event["progress"])

    last, data = latest_fit(run.project), replace(data, **schema(run.project))
    # Asking a hub that cannot be reached is slow, so not for every fit.
    reason = (
        Refused.from_json(last.no_encoder)
        if last and last.no_encoder and time.monotonic() < _encoder["ask_again"]
        else None
    )
    with one_at_a_time:
        try:
            if not reason:
                return fit_quickly(data, replace(RECIPES["quick"], encoder=settings.ENCODER), report), None
        except Refused as error:
            if error.code not in ("encoder_unavailable", "bad_encoder"):
                raise
            reason, _encoder["ask_again"] = error, time.monotonic() + AFTER_FAILURE.total_seconds()
        if not data.labels():
            raise reason  # the stand-in learns only entities
        rules = knowledge(run.project, METHOD_RECIPES["features"])["rules"]
        return fit_without_encoder(replace(data, rules=rules), report), reason


def is_on(project: Project) -> bool:
    """Say whether the site and the project both allow the quick learner."""
    return bool(settings.QUICK_LEARNER and project.options.quick_learner)


def fit_is_due(project: Project, fit: QuickFit | None, version: ModelVersion | None) -> bool:
    """Say whether enough has changed since the last fit."""
    if not is_on(project):
        return False
    if fit is None:
        documents = project.documents.filter(
            split__in=[Document.Split.POOL, Document.Split.DEV], origin__published=True
        )
        return submitted(documents)[:FIRST_FIT].count() == FIRST_FIT
    step = max(REFIT, fit.documents // 20) * (1 if fit.wins or fit.error else 4)
    new = Annotation.objects.filter(id__gt=fit.last_annotation, document__project=project)
    return fit.rival_id != (version and version.pk) or new[:step].count() == step


def _fit(run: JobRun, version: ModelVersion | None) -> QuickFit:
    project = run.project
    fit = QuickFit(
        project=project,
        rival=version,
        last_annotation=Annotation.objects.aggregate(last=Max("id"))["last"] or 0,
    )
    learned, dev = newest_work(project, TRAINING_CHARACTERS, DEV_CHARACTERS)
    fit.documents = len(learned)
    try:
        tagger, reason = fit_head(run, TrainingData(learned, dev, answers=span_answers(project)[-ANSWERS:]))
    except Refused as error:
        fit.error = error.to_json()
    else:
        fit.no_encoder = reason and reason.to_json()
        fit.f1 = main_tally(tagger.card.scores).f1 if tagger.card.scores else None
        fit.calibrated = tagger.card.calibrated
        if version and dev:
            fit.rival_f1 = f1_of(dev, predict_all(run, predictor_of(version, as_trained=True), dev))
    fit.save()
    project.quick_fits.exclude(pk=fit.pk).delete()
    if not fit.error:
        labels = label_set(project)
        ids = ids_of(labels.entities), ids_of(labels.relations), ids_of(labels.categories)
        _fitted[fit.pk] = Predictor(project, Scorer(fit.pk, quick=True), lambda: tagger, *ids)
    return fit


def best_scorer(project: Project) -> Scorer | None:
    """Name the model that suggestions should come from: whichever was better on dev."""
    fit, version = latest_fit(project), serving_model(project)
    if fit and is_on(project) and fit.wins and fit.rival_id == (version and version.pk):
        return Scorer(fit.pk, quick=True)
    return Scorer(version.pk) if version else None


def best_predictor(run: JobRun) -> Predictor | None:
    """Give the model that should suggest. It fits the quick learner if that is due, or if another process fitted it."""
    project = run.project
    fit, version, best = latest_fit(project), serving_model(project), best_scorer(project)
    if fit_is_due(project, fit, version) or (best and best.quick and best.id not in _fitted):
        _fit(run, version)
        best = best_scorer(project)
    if best and best.quick:
        return replace(_fitted[best.id], project=project)
    return predictor_of(version) if version else None
