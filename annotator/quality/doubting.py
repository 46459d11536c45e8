"""Review tasks for the accepted documents that a model, trained on the others, doubts most."""

from dataclasses import replace

from django.conf import settings
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.examples import examples_by_id
from annotator.corpus.models import Document
from annotator.corpus.splits import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.running import Run
from annotator.learning.predictors import one_at_a_time
from annotator.projects.access import require
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.web.errors import Conflict
from annotator.workflow.models import Task
from extraction.models.recipes import RECIPES
from extraction.quality.agreement import agree
from extraction.quality.suspects import doubt
from extraction.spans import Answer

FEWEST = 50  # accepted documents
MOST = 10_000  # read in one search; past that, a random sample
FOLDS = 5
WORTH_A_LOOK = 0.5


def _accepted(project: Project) -> QuerySet[Document]:
    return learnable(project).filter(status=Document.Status.ACCEPTED)


def start_doubting(member: Member, *, size: int = 100) -> Job:
    project = require(member, "lead").project
    if _accepted(project).count() < FEWEST:
        message = _("A model needs %(count)s accepted documents before its doubts mean anything.")
        raise Conflict("too_few_documents", message, count=FEWEST)
    running = Job.objects.filter(project=project, kind="doubt", state__in=Job.OPEN).first()
    return running or jobs.enqueue(jobs.create(project=project, kind="doubt", creator=member.user, size=size))


def find_doubts(run: Run) -> None:
    from extraction.models.folds import out_of_fold  # imports torch

    project, labels = run.project, label_set(run.project)
    run.progress("training", 0)
    chosen = list(_accepted(project).order_by("?").values_list("pk", flat=True)[:MOST])
    examples = dict(examples_by_id(project, Document.objects.filter(pk__in=chosen)))
    recipe = replace(RECIPES["quick"], encoder=settings.ENCODER)
    with one_at_a_time:
        found = out_of_fold(
            list(examples.values()), recipe, FOLDS, lambda event: run.progress("training", event["progress"])
        )
    predictions = dict(zip(examples, found, strict=True))
    doubts = {pk: doubt(example, predictions[pk]) for pk, example in examples.items()}
    with run.finish() as result:
        reviewed = Task.objects.filter(document=OuterRef("pk"), purpose=Task.Purpose.REVIEW)
        fresh = Document.objects.filter(~Exists(reviewed), pk__in=chosen, split=Document.Split.POOL)
        finals = dict(fresh.values_list("pk", "final"))
        ranked = sorted(
            (pk for pk in finals if doubts[pk] >= WORTH_A_LOOK), key=doubts.__getitem__, reverse=True
        )
        tasks = []
        for pk in ranked[: run.params["size"]]:
            theirs = [span for span in predictions[pk].entities if span not in examples[pk].entities]
            tasks.append(
                Task(
                    project=project,
                    document_id=pk,
                    purpose=Task.Purpose.REVIEW,
                    based_on_id=finals[pk],
                    proposal=labels.pack(Answer(theirs))[0],
                    reason="doubtful",
                )
            )
        result |= {"documents": len(examples), "tasks": len(Task.objects.bulk_create(tasks))}


def review_counts(project: Project) -> dict[str, int]:
    labels, reviews = label_set(project), project.tasks.filter(purpose=Task.Purpose.REVIEW)
    done = list(reviews.filter(state=Task.State.DONE).select_related("based_on", "annotation"))
    changed = sum(
        not agree(task.based_on.answer(labels), task.annotation.answer(labels))
        for task in done
        if task.based_on and task.annotation
    )
    return {
        "waiting": reviews.filter(state__in=Task.UNFINISHED).count(),
        "done": len(done),
        "changed": changed,
    }
