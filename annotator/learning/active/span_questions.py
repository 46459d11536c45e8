"""One-span questions: choosing them, and summing up their batches."""

from django.db.models import Exists, OuterRef, QuerySet

from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.feedback import slice_of_pool
from annotator.learning.active.pool_scores import band_of, in_doubt, score_in_shards
from annotator.learning.outputs import QuestionSetJson, QuestionVerdict
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from annotator.workflow.batches.create import check_feasible, open_batch
from annotator.workflow.models import Batch, Task
from extraction.selection.doubt import pick_spans
from extraction.spans import Answer


def start_questions(member: Member, *, size: int) -> Job:
    """Start the job that makes a batch of questions."""
    check_feasible(member.project, Batch.Kind.QUESTIONS)
    return jobs.start(project=member.project, kind="questions", creator=member.user, alone=True, size=size)


def ask_questions(run: JobRun) -> None:
    """Make a batch of questions on the spans that the model is least sure of."""
    project, labels, size = run.project, label_set(run.project), run.params["size"]
    predictor, ids = slice_of_pool(run)
    score_in_shards(run, predictor, ids)
    asked = Task.objects.filter(document=OuterRef("document"), purpose=Task.Purpose.VERIFY)
    fresh = in_doubt(project, predictor.scorer).filter(~Exists(asked.exclude(state=Task.State.CANCELLED)))
    rows = fresh.values_list("document", "document__text", "in_band")[: 10 * size]
    pool = {pk: (text, labels.unpack(spans, []).entities) for pk, text, spans in rows}
    tasks = [
        Task(
            document_id=pk,
            purpose=Task.Purpose.VERIFY,
            focus=labels.pack(Answer([span]))[0],
            reason="doubtful",
        )
        for pk, span in pick_spans(pool, size, band_of(project))
    ]
    with run.finish() as result:
        batch = open_batch(project, Batch.Kind.QUESTIONS, tasks, creator=run.job.creator) if tasks else None
        result |= {"questions": len(tasks), "batch": batch and batch.pk}


def question_batches(project: Project) -> QuerySet[Batch]:
    """Select a project's batches of questions."""
    return project.batches.filter(kind=Batch.Kind.QUESTIONS)


def show_questions(batch: Batch) -> QuestionSetJson:
    """Sum up a batch of questions. While a returned one is answered again, it counts as labelling."""
    verdicts = []
    for verdict in batch.verdicts.order_by("round"):
        check = verdict.counts["spot_check"]
        verdicts.append(
            QuestionVerdict(checked=check["checked"], errors=check["errors"], passed=not verdict.failed)
        )
    return {
        "id": batch.pk,
        "state": Batch.State.LABELLING if batch.state == Batch.State.RETURNED else batch.state,
        "verdicts": verdicts,
        "size": batch.size,
        "open": batch.tasks.filter(state__in=Task.UNFINISHED).count(),
    }
