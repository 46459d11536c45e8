"""Running a model over documents, and keeping its suggestions and its doubts."""

import math
import time
from collections import Counter
from collections.abc import Iterator, Sequence

from django.db import transaction
from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.registry import DEFAULT_QUEUE
from annotator.jobs.runner import JobRun, run_job
from annotator.jobs.selectors import live_workers
from annotator.learning.models import Scored
from annotator.learning.selectors import submitted
from annotator.learning.versions.evaluation import CHUNK_CHARACTERS
from annotator.learning.versions.predictor import Predictor, Scorer, predictor_of
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from annotator.workflow.batches.draw import Pick
from extraction.chunks import chunks
from extraction.models.inference.prediction import Prediction
from extraction.selection.doubt import Band, Guess, doubt, guess_of, pick_texts
from extraction.spans import Answer, Example

SMALLEST_SHARD = 500  # fewer are not worth loading a model for
RANKED = 20  # times the budget: the most doubtful, among which picks are spread
COUNTED = 5000
EVEN, FLOOR = 0.5, 0.05  # confidences
OPENING = 20  # characters


def band_of(project: Project) -> Band:
    """Give the project's mid-confidence band."""
    return project.options.band_low, project.options.band_high


def guesses_of(text: str, found: Prediction) -> list[Guess]:
    """List what a prediction half believes, by wording and confidence."""
    wordings = [text[span.start : span.end] for span in found.entities]
    links = [
        Guess(f"{wordings[r.head]}→{wordings[r.tail]}", r.label, r.confidence or 0) for r in found.relations
    ]
    # The likeliest of many choices can lie under the band, and is then as doubtful as anything in it.
    values = [
        Guess(f"{wording} {name}", span.label, max(confidence, EVEN))
        for wording, span in zip(wordings, found.entities, strict=True)
        for name, confidence in span.attribute_confidence.items()
    ]
    # A category's wording is its text's start, so that picks spread over kinds of text.
    categories = [
        Guess(text[:OPENING], each.label, max(each.confidence or 0, EVEN * (each in found.categories)))
        for each in found.category_candidates
    ]
    likely = [guess for guess in categories if guess.confidence >= FLOOR]
    return [guess_of(text, span) for span in found.candidates] + links + values + likely


def _keep(rows: list[Scored]) -> None:
    fields = ["scorer", "quick", "doubt", "guesses", "in_band"]
    Scored.objects.bulk_create(rows, update_conflicts=True, unique_fields=["document"], update_fields=fields)


def score_documents(run: JobRun, predictor: Predictor, ids: Sequence[int]) -> None:
    """Run a model over documents, and keep its suggestions and its doubts."""
    project, done = run.project, 0
    labels, band = label_set(project), band_of(project)
    scorer = {"project": project, "scorer": predictor.scorer.id, "quick": predictor.scorer.quick}

    def readable() -> Iterator[tuple[int, Example]]:
        for part in chunks(ids, 500):
            found = dict(hand_to_models(project, Q(pk__in=part)))
            # What the model may not read counts as scored, or it would be asked for again and again.
            kept_back = Document.objects.filter(pk__in=set(part) - found.keys()).values_list("pk", flat=True)
            _keep([Scored(document_id=pk, doubt=0, guesses=[], in_band=[], **scorer) for pk in kept_back])
            yield from ((pk, Example(found[pk].text, meta=found[pk].meta)) for pk in part if pk in found)

    for chunk in chunks(readable(), CHUNK_CHARACTERS, lambda row: len(row[1].text)):
        run.progress("scoring", done / len(ids))
        suggestions, scored = [], []
        for (pk, example), found in zip(chunk, predictor([example for _pk, example in chunk]), strict=True):
            suggestions.append(
                Suggestion(
                    document_id=pk,
                    source=Suggestion.Source.MODEL,
                    version=0 if predictor.scorer.quick else predictor.scorer.id,
                    **labels.pack(found.answer)._asdict(),
                )
            )
            guesses = guesses_of(example.text, found)
            row = Scored(document_id=pk, doubt=doubt(guesses, band), **scorer)
            row.guesses = (
                [[guess.wording, guess.label, guess.confidence] for guess in guesses] if row.doubt else []
            )
            row.in_band = labels.pack(
                Answer([s for s in found.candidates if guess_of(example.text, s).within(band)])
            )[0]
            scored.append(row)
        with transaction.atomic():
            Suggestion.objects.bulk_create(
                suggestions,
                update_conflicts=True,
                unique_fields=["document", "source"],
                update_fields=["version", *Marks._fields],
            )
            _keep(scored)
        done += len(chunk)


def unscored(project: Project, scorer: Scorer, ids: Sequence[int]) -> list[int]:
    """List those that a model may read and this one has not, in the same order."""
    read = Exists(Scored.objects.filter(document=OuterRef("pk"), scorer=scorer.id, quick=scorer.quick))
    missing = {
        pk
        for part in chunks(ids, 2000)
        for pk in learnable(project).filter(~read, pk__in=part).values_list("pk", flat=True)
    }
    return [pk for pk in ids if pk in missing]


def score_shard(run: JobRun) -> None:
    """Score one worker's share of the pool."""
    predictor = predictor_of(run.project.model_versions.get(pk=run.params["version"]))
    ids = unscored(run.project, predictor.scorer, run.params["documents"])
    score_documents(run, predictor, ids)
    with run.finish() as result:
        result["scored"] = len(ids)


def score_in_shards(run: JobRun, predictor: Predictor, ids: Sequence[int]) -> None:
    """Score documents in one shard for each worker. This one does its own, and then any that nobody has taken."""
    ids = unscored(run.project, predictor.scorer, ids)
    workers = (
        1 if predictor.scorer.quick else live_workers(DEFAULT_QUEUE).count()
    )  # only this one has its head
    count = min(workers, math.ceil(len(ids) / SMALLEST_SHARD))
    shards = [
        jobs.start(
            project=run.project,
            kind="shard",
            lane=lane,
            version=predictor.scorer.id,
            documents=ids[lane::count],
        )
        for lane in range(1, count)
    ]
    try:
        score_documents(run, predictor, ids[:: max(count, 1)])
        for shard in shards:
            while Job.objects.filter(pk=shard.pk, state__in=Job.OPEN).exists():
                run_job(shard.pk)
                run.progress("scoring", 1)
                time.sleep(0.2)
    finally:
        for shard in shards:
            jobs.cancel(shard)


def in_doubt(project: Project, scorer: Scorer) -> QuerySet[Scored]:
    """Free documents with something in the band, most doubtful first."""
    free = learnable(project).filter(pk=OuterRef("document"), status=Document.Status.UNLABELLED)
    return Scored.objects.filter(
        Exists(free), project=project, scorer=scorer.id, quick=scorer.quick, doubt__gt=0
    ).order_by("-doubt", "document")


def label_counts(project: Project) -> Counter[str]:
    """Count the entities and categories of each label in the latest work."""
    labels = label_set(project)
    counts = Counter(dict.fromkeys((label.name for label in labels.entities + labels.categories), 0))
    latest = submitted(learnable(project)).order_by("-final")[:COUNTED]
    for entities, categories in latest.values_list("final__entities", "final__categories"):
        counts.update(
            labels.names[row["label"]] for row in entities + categories if row["label"] in labels.names
        )
    return counts


def most_doubtful(project: Project, scored: QuerySet[Scored], budget: int) -> list[Pick]:
    """Pick the documents that people should label first."""
    by_text: dict[int, tuple[int, list[Guess]]] = {}  # a copy would teach nothing new
    for pk, fingerprint, guesses in scored.values_list("document", "document__fingerprint", "guesses")[
        : RANKED * budget
    ]:
        by_text.setdefault(fingerprint, (pk, [Guess(*guess) for guess in guesses]))
    return pick_texts(dict(by_text.values()), budget, band_of(project), label_counts(project))
