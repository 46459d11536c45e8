"""Review tasks for the accepted documents that a model, trained on the others, doubts most."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from django.conf import settings
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.versions.predictor import one_at_a_time
from annotator.projects.access import require
from annotator.projects.comparison import same_answer
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.models import Task
from extraction.models.presets import RECIPES
from extraction.quality.suspects import doubt
from extraction.spans import Answer, Example, Span

FEWEST = 50  # accepted documents
MOST = 10_000  # read in one search; past that, a random sample
FOLDS = 5
WORTH_A_LOOK = 0.5


def _accepted(project: Project) -> QuerySet[Document]:
    return learnable(project).filter(status=Document.Status.ACCEPTED)


def start_label_error_search(member: Member, *, size: int = 100) -> Job:
    """Start the job that looks for likely errors."""
    project = require(member, "lead").project
    if _accepted(project).count() < FEWEST:
        message = _("A model needs %(count)s accepted documents before its doubts mean anything.")
        raise Conflict("too_few_documents", message, count=FEWEST)
    return jobs.start(project=project, kind="doubt", creator=member.user, alone=True, size=size)


def _doubts(run: JobRun, examples: Sequence[Example]) -> Iterator[tuple[int, float, list[Span]]]:
    """Each example's position, its doubt, and the model's entities that it lacks."""
    from extraction.models.training.cross_validation import (  # imports torch
        read_out_of_fold,
        token_probabilities,
    )

    recipe = replace(RECIPES["quick"], encoder=settings.ENCODER)
    folds = read_out_of_fold(
        examples, recipe, FOLDS, lambda event: run.progress("training", event["progress"])
    )
    for tagger, held_out, logits in folds:
        for at, text_logits, found in zip(held_out, logits, tagger.decode(logits), strict=True):
            example = examples[at]
            if len(text_logits.tokens):
                tags, probabilities = token_probabilities(tagger, text_logits)
                spans = filter(None, map(text_logits.tokens.to_tokens, example.entities))
                theirs = [span for span in found.entities if span not in example.entities]
                yield at, doubt(spans, tags, probabilities.cpu().numpy(), example.unknown_labels), theirs


def find_label_errors(run: JobRun) -> None:
    """Make review tasks of the accepted documents that out-of-fold models doubt most."""
    project, labels = run.project, label_set(run.project)
    run.progress("training", 0)
    chosen = list(_accepted(project).order_by("?").values_list("pk", flat=True)[:MOST])
    examples = dict(hand_to_models(project, Q(pk__in=chosen)))
    ids = list(examples)
    with one_at_a_time:
        ranked = sorted(_doubts(run, list(examples.values())), key=lambda row: -row[1])
    with run.finish() as result:
        reviewed = Task.objects.filter(document=OuterRef("pk"), purpose=Task.Purpose.REVIEW)
        fresh = _accepted(project).filter(~Exists(reviewed), pk__in=chosen)
        finals = dict(fresh.values_list("pk", "final"))
        worst = [
            (ids[at], theirs) for at, score, theirs in ranked if score >= WORTH_A_LOOK and ids[at] in finals
        ]
        tasks = Task.objects.bulk_create(
            Task(
                project=project,
                document_id=pk,
                purpose=Task.Purpose.REVIEW,
                based_on_id=finals[pk],
                proposal=labels.pack(Answer(theirs))[0],
                reason="doubtful",
            )
            for pk, theirs in worst[: run.params["size"]]
        )
        result |= {"documents": len(examples), "tasks": len(tasks)}


def review_counts(project: Project) -> dict[str, int]:
    """Count the reviews that wait, that are done, and that changed something."""
    labels, reviews = label_set(project), project.tasks.filter(purpose=Task.Purpose.REVIEW)
    done = list(reviews.filter(state=Task.State.DONE).select_related("based_on", "annotation"))
    changed = sum(
        not same_answer(labels, task.based_on.answer(labels), task.annotation.answer(labels))
        for task in done
        if task.based_on and task.annotation
    )
    return {
        "waiting": reviews.filter(state__in=Task.UNFINISHED).count(),
        "done": len(done),
        "changed": changed,
    }
