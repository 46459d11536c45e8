"""Making a machine batch, withdrawing one, and giving people what the machine is least sure of."""

from collections.abc import Sequence
from typing import Any

import orjson
from django.db import transaction
from django.db.models import F, OuterRef, Subquery
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.autolabel import planning, scoring
from annotator.autolabel.labellers import Labeller
from annotator.autolabel.models import MachineAnswer
from annotator.corpus import lifecycle
from annotator.corpus.models import Annotation, Document
from annotator.corpus.search.selection import Selection
from annotator.corpus.selectors import unlabelled
from annotator.corpus.splits import assign
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.rows import insert_rows, next_ids
from annotator.workflow.batches.create import label_tasks, open_batch
from annotator.workflow.batches.draw import draw_random, lock_unlabelled
from annotator.workflow.batches.near_gold import require_screened
from annotator.workflow.models import Batch, Task
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.selection.machine_cut import Outlook, Plan, Seen, plan

_COLUMNS = ("id", "document_id", "purpose", "author_name", "covered", *Marks._fields)


def start(kind: str, *, project: Project, creator: User | None, selection: Selection, **params: Any) -> Job:
    """Start the job that makes a machine batch ("auto-label"), or the one that only says what it could take."""
    require_screened(project, wholly=True)
    if (
        kind == "auto-label"
        and project.batches.filter(kind=Batch.Kind.MACHINE, state__in=Batch.OPEN).exists()
    ):
        raise Conflict(
            "machine_batch_open", _("A machine batch is still being checked. Finish or cancel it first.")
        )
    return jobs.start(
        project=project, kind=kind, creator=creator, alone=True, selection=vars(selection), **params
    )


def _store_answers(labeller: Labeller, ids: Sequence[int]) -> list[Task]:
    """Make the answers these documents' final revisions, and give the tasks that record that."""
    covered, tasks = orjson.dumps(label_set(labeller.project).covered()).decode(), []
    for part in chunks(ids, 500):
        free = [document.pk for document in lock_unlabelled(part)]
        found = list(
            MachineAnswer.objects.filter(pk__in=free, labeller=labeller.key).values_list("pk", "answer")
        )
        revisions = next_ids(Annotation, len(found))
        rows: list[tuple[Any, ...]] = [
            (
                revision,
                pk,
                Annotation.BY_MACHINE,
                labeller.name,
                covered,
                *(orjson.dumps(each).decode() for each in marks or ()),
            )
            for revision, (pk, marks) in zip(revisions, found, strict=True)
        ]
        insert_rows(Annotation, _COLUMNS, rows)
        lifecycle.adopt_machine_answers([pk for pk, _marks in found])
        tasks += [Task(document_id=row[1], annotation_id=row[0], state=Task.State.DONE) for row in rows]
    return tasks


def _cut(run: JobRun, labeller: Labeller, seen: list[Seen]) -> tuple[Plan | None, list[int]]:
    """Read the whole selection, and choose its surest documents."""
    bar, selection = run.params["max_error"], Selection(**run.params["selection"])
    documents = scoring.free_documents(labeller, selection)
    assign.mark_read(documents)  # or one in five would wait for a place in dev, and so for a person
    scoring.answer_all(run, labeller, selection)
    rows = list(planning.surest(labeller, documents, bar).values_list("pk", "outlook")[: planning.MAX_SIZE])
    found = plan([Outlook(*outlook) for _pk, outlook in rows], seen, bar)
    return found, sorted(pk for pk, _outlook in rows[: found.size if found else 0])


def _look_for_the_hardest(run: JobRun, labeller: Labeller, *, spare_for_dev: bool) -> None:
    """Read as much of the pool as feedback would, from which people's next round is picked."""
    ids = planning.at_random(
        scoring.free_documents(labeller, Selection()), run.project.options.feedback_scored
    )
    if not spare_for_dev:
        for part in chunks(ids, scoring.PAGE):
            assign.mark_read(Document.objects.filter(pk__in=part))
    scoring.answer_some(run, labeller, ids)


def _choose(run: JobRun, labeller: Labeller) -> tuple[Plan | None, list[int], bool]:
    """Give the plan with its documents, and whether it was put off. A part of the selection is planned from first.

    Rounds put off a batch that would leave people a whole round, while the model has much to learn: they must read
    those documents anyway, and a model that has learned from them takes more.
    """
    selection, size = Selection(**run.params["selection"]), run.params.get("round_size")
    seen = planning.errors_seen(run, labeller)
    some, weight = planning.look_at_some(run, labeller, selection)
    likely = planning.estimate(labeller, some, weight, seen, run.params["max_error"])
    put_off = bool(
        likely
        and size
        and planning.still_learning(run.project, size)
        and scoring.free_documents(labeller, selection).count() >= likely.size + size
    )
    if likely and not put_off:
        return *_cut(run, labeller, seen), False
    if size:
        _look_for_the_hardest(run, labeller, spare_for_dev=not likely)
    return None, [], put_off


def label_the_rest(run: JobRun) -> None:
    """Make a machine batch of a selection's surest documents. Where none is likely to pass, it makes none."""
    project = run.project
    try:
        labeller = Labeller.of(project, run.params["source"], run.job.pk)
    except Refused as reason:
        with run.finish() as result:
            result |= {"batch": None, "documents": 0, "refused": reason.to_json()}
        return
    found, ids, put_off = _choose(run, labeller)
    with run.finish() as result:
        result |= {"batch": None, "documents": 0} | ({"put_off": True} if put_off else {})
        project.lock()
        if found and (tasks := _store_answers(labeller, ids)):
            details = {
                "labeller": labeller.name,
                "edition": labeller.edition(ids),
                "max_error": run.params["max_error"],
                "looks": list(found.looks),
            }
            batch = open_batch(project, Batch.Kind.MACHINE, tasks, creator=run.job.creator, plan=details)
            result |= {"batch": batch.pk, "documents": batch.size}
            result |= {"sample": found.looks[0], "largest_sample": found.looks[-1]}


@transaction.atomic
def hardest_to_people(project: Project, creator: User | None, size: int, *, random: int = 0) -> Batch:
    """Make a batch of the unlabelled documents in which a machine expects the most errors; then of any others.

    At least `random` of them are drawn at random, so that dev grows.
    """
    project.lock()
    expected = Subquery(MachineAnswer.objects.filter(document=OuterRef("pk")).values("expected"))
    scored = unlabelled(project).annotate(expected=expected).filter(expected__isnull=False)
    ids = list(scored.order_by(F("expected").desc()).values_list("pk", flat=True)[: size - random])
    picks = {document.pk: "doubtful" for document in lock_unlabelled(ids)}
    if len(picks) < size:
        lifecycle.queue(project.documents.filter(pk__in=picks))
        picks |= dict(draw_random(project, size - len(picks)))
    if not picks:
        raise Conflict("pool_empty", _("No unlabelled document is left. Import more first."))
    kind = Batch.Kind.FEEDBACK if ids else Batch.Kind.REGULAR
    return open_batch(project, kind, label_tasks(picks.items()), creator=creator)
