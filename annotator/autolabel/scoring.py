"""Getting a labeller's answers for a pool of any size: page by page, on every worker, and only once."""

import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from typing import Any

from django.db.models import Exists, OuterRef, Q, QuerySet
from django.db.models.functions import Mod

from annotator.autolabel.labellers import Labeller
from annotator.autolabel.lanes import lane_of
from annotator.autolabel.models import MachineAnswer
from annotator.corpus.models import Document
from annotator.corpus.search.selection import Selection, narrowed
from annotator.corpus.selectors import pages
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.registry import DEFAULT_QUEUE
from annotator.jobs.runner import JobRun
from annotator.jobs.selectors import live_workers
from annotator.learning.active.pool_scores import SMALLEST_SHARD
from annotator.learning.versions.evaluation import CHUNK_CHARACTERS
from annotator.projects.labels import label_set
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.selection.machine_cut import outlook_of

PAGE = 1000
_FIELDS = ["labeller", "answer", "outlook", "marks", "expected"]

Report = Callable[[float], None]  # takes the share that is done


def free_documents(labeller: Labeller, selection: Selection) -> QuerySet[Document]:
    """Select the documents of a selection that nobody has begun, and that the labeller could take."""
    free = learnable(labeller.project).filter(status=Document.Status.UNLABELLED)
    free = free.exclude(model_use=Document.ModelUse.KEPT_FOR_DEV)
    return labeller.able_to_answer(narrowed(labeller.project, free, selection))


def answers(labeller: Labeller, documents: QuerySet[Document]) -> QuerySet[MachineAnswer]:
    """Select the labeller's answers for these documents."""
    return MachineAnswer.objects.filter(
        Exists(documents.filter(pk=OuterRef("document"))), project=labeller.project, labeller=labeller.key
    )


def _unanswered(labeller: Labeller, documents: QuerySet[Document]) -> QuerySet[Document]:
    return documents.filter(
        ~Exists(MachineAnswer.objects.filter(document=OuterRef("pk"), labeller=labeller.key))
    )


def _answer_page(labeller: Labeller, ids: Sequence[int]) -> Iterator[int]:
    """Store the answers for those that a machine may read, and yield how many each step did."""
    project, labels = labeller.project, label_set(labeller.project)
    for chunk in chunks(
        list(hand_to_models(project, Q(pk__in=ids))), CHUNK_CHARACTERS, lambda row: len(row[1].text)
    ):
        rows = []
        for pk, found in labeller(dict(chunk)).items():
            answer, outlook = labeller.finished(found), outlook_of(found)
            rows.append(
                MachineAnswer(
                    document_id=pk,
                    project=project,
                    labeller=labeller.key,
                    answer=answer and list(labels.pack(answer)),
                    outlook=list(outlook),
                    marks=sum(outlook.marks),
                    expected=sum(outlook.expected),
                )
            )
        MachineAnswer.objects.bulk_create(
            rows, update_conflicts=True, unique_fields=["document"], update_fields=_FIELDS
        )
        yield len(chunk)


def _answer(labeller: Labeller, id_pages: Iterable[Sequence[int]], total: int, report: Report) -> None:
    done = 0
    for ids in id_pages:
        report(min(done / max(total, 1), 1))
        for count in _answer_page(labeller, ids):
            done += count
            report(min(done / max(total, 1), 1))


def answer_some(run: JobRun, labeller: Labeller, ids: Sequence[int]) -> None:
    """Answer for a few documents, in this worker."""
    parts = (_unanswered(labeller, Document.objects.filter(pk__in=part)) for part in chunks(ids, PAGE))
    missing = [pk for part in parts for pk in part.values_list("pk", flat=True)]
    _answer(labeller, chunks(missing, PAGE), len(missing), partial(run.progress, "sampling"))


def _answer_share(
    labeller: Labeller, documents: QuerySet[Document], lane: int, lanes: int, report: Report
) -> None:
    own = _unanswered(labeller, documents).alias(lane=Mod("id", lanes)).filter(lane=lane)
    id_pages = ([pk for (pk,) in page] for page in pages(own.values_list("id"), PAGE))
    _answer(labeller, id_pages, own.count(), report)


def answer_shard(run: JobRun) -> None:
    """Answer for one worker's share of a selection."""
    params = run.params
    labeller = Labeller.of(run.project, params["source"], params["run"])
    if labeller.key == params["key"]:  # or another version has been promoted since
        documents = free_documents(labeller, Selection(**params["selection"]))
        with lane_of(run, "answers"):
            _answer_share(
                labeller, documents, run.job.lane, params["lanes"], partial(run.progress, "labelling")
            )
    with run.finish():
        pass


def _start_shards(run: JobRun, labeller: Labeller, selection: Selection, lanes: int) -> list[Job]:
    for stale in run.project.jobs.filter(kind="auto-shard", state__in=Job.OPEN):
        jobs.cancel(stale)  # of an attempt that was killed
    params: dict[str, Any] = {"source": labeller.source, "run": labeller.run, "key": labeller.key}
    params |= {"selection": vars(selection), "lanes": lanes}
    return [
        jobs.start(project=run.project, kind="auto-shard", lane=lane, **params) for lane in range(1, lanes)
    ]


def answer_all(run: JobRun, labeller: Labeller, selection: Selection) -> None:
    """Answer for a whole selection, in one share for each worker. This one also does any that nobody takes."""
    documents, own = free_documents(labeller, selection), dict[int, float]()
    waiting = _unanswered(labeller, documents).count()
    lanes = max(min(live_workers(DEFAULT_QUEUE).count(), waiting // SMALLEST_SHARD), 1)

    def report(lane: int, share: float) -> None:
        own[lane] = share
        theirs = Job.objects.filter(pk__in=[shard.pk for shard in shards]).values_list("lane", "progress")
        run.progress("labelling", sum((dict(theirs) | own).values()) / lanes)

    with lane_of(run, "answers"):
        shards = _start_shards(run, labeller, selection, lanes)
        try:
            _answer_share(labeller, documents, 0, lanes, partial(report, 0))
            for shard in shards:
                while (row := Job.objects.get(pk=shard.pk)).state == Job.State.RUNNING:
                    report(0, 1)
                    time.sleep(0.2)
                if row.error:
                    raise Refused.from_json(row.error)
                if row.state != Job.State.DONE:
                    jobs.cancel(row)
                    _answer_share(labeller, documents, row.lane, lanes, partial(report, row.lane))
        finally:
            for shard in shards:
                jobs.cancel(shard)
