"""Backfill: finding candidates for a new label in work that was accepted before it existed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import pages, visible
from annotator.corpus.splits.model_input import hand_to_models
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.quick_learner import best_predictor
from annotator.learning.llm import LlmClient, OverBudget, require_endpoint
from annotator.learning.selectors import accepted
from annotator.learning.versions.predictor import without_rivals
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import LabelSet, Rows, label_set
from annotator.projects.models import Member, Project
from annotator.workflow.batches.create import check_feasible, open_batch
from annotator.workflow.models import Batch, Task
from extraction.chunks import chunks
from extraction.models.inference.decision import confidence_of
from extraction.spans import Answer, Category, Example, Span, without_overlaps

LIKELY = 0.2  # a candidate is only a question, so a miss costs more than a false hit
LOOKED_AT = 20_000


def not_being_backfilled(project: Project) -> QuerySet[Document]:
    """Select the accepted documents that no open batch of backfill holds."""
    batches = project.batches.filter(kind=Batch.Kind.BACKFILL, state__in=Batch.OPEN)
    states = (
        Task.UNFINISHED if project.solo else (*Task.UNFINISHED, Task.State.DONE)
    )  # which waits for its gate
    waiting = Task.objects.filter(document=OuterRef("pk"), batch__in=batches, state__in=states)
    return accepted(visible(project)).filter(~Exists(waiting))


def behind_on_labels(project: Project) -> Iterator[int]:
    """Find accepted documents that were labelled before some entity label or category existed, and have no backfill task."""
    labels = label_set(project)
    fillable = {label.name for label in labels.entities + labels.categories}

    known: dict[tuple[int, ...], bool] = {}
    for page in pages(not_being_backfilled(project).values_list("id", "final__covered"), 5000):
        for pk, covered in page:
            if (key := tuple(covered or ())) not in known:
                known[key] = bool(labels.unknown(key) & fillable)
            if known[key]:
                yield pk


def _candidates(example: Example, found: list[Span], *, overlaps: bool) -> list[Span]:
    new = [span for span in found if span.label in example.unknown_labels and confidence_of(span) >= LIKELY]
    free = [span for span in new if overlaps or not any(span.overlaps(old) for old in example.entities)]
    return without_overlaps(sorted(free, key=lambda span: -confidence_of(span)))


def _category_candidates(labels: LabelSet, example: Example, found: Sequence[Category]) -> list[Category]:
    """The new categories that are likely, but none whose group already has its one answer."""
    groups = labels.rivals()
    answered = {groups[each.label] for each in example.categories if each.label in groups}
    new = [
        each for each in found if each.label in example.unknown_labels and (each.confidence or 0) >= LIKELY
    ]
    return without_rivals(labels, [each for each in new if groups.get(each.label) not in answered])


def _is_unanswered(labels: LabelSet, example: Example) -> bool:
    """Whether a required group has a new category, and no answer: then some category is sure to be missing."""
    given = {each.label for each in example.categories}
    required = (group.names for group in labels.groups.values() if group.required)
    return any(given.isdisjoint(names) and not example.unknown_labels.isdisjoint(names) for names in required)


def start_backfill(member: Member, *, every: bool = False, llm: bool = False) -> Job:
    """Start the job that makes a batch of backfill."""
    if llm:
        require_endpoint()
    check_feasible(member.project, Batch.Kind.BACKFILL)
    return jobs.start(
        project=member.project, kind="backfill", creator=member.user, alone=True, every=every, llm=llm
    )


def scan_for_backfill(run: JobRun) -> None:
    """Make a batch of backfill from what the rules and the models find.

    A document with no candidate stays unknown for the label, unless every one is asked for.
    """
    project, labels, matcher = run.project, label_set(run.project), matcher_for(run.project)
    ids = list(islice(behind_on_labels(project), LOOKED_AT))
    predictor, language_model = best_predictor(run), LlmClient(project) if run.params["llm"] else None
    candidates: dict[int, Rows] = {}
    done = 0
    for part in chunks(ids, 100):
        run.progress("scanning", done / len(ids))
        examples = dict(examples_by_id(project, Document.objects.filter(pk__in=part)))
        found = {pk: [replace(s, source="rules") for s in matcher.find(e.text)] for pk, e in examples.items()}
        # Dev gets the rules only.
        readable = dict(hand_to_models(project, Q(pk__in=part))) if predictor or language_model else {}
        categories: dict[int, list[Category]] = {}
        if predictor:
            for pk, each in zip(readable, predictor([examples[pk] for pk in readable]), strict=True):
                found[pk] += [*each.entities, *each.candidates]  # the first have their attributes
                categories[pk] = each.category_candidates
        if language_model:
            with suppress(OverBudget):  # the rules and the model go on without it
                for pk in readable:
                    run.progress("scanning", done / len(ids))
                    found[pk] += language_model.suggest(examples[pk].text, examples[pk].unknown_labels) or []
        for pk, example in examples.items():
            spans = _candidates(example, found[pk], overlaps=project.options.allow_overlaps)
            likely = _category_candidates(labels, example, categories.get(pk, ()))
            if spans or likely or run.params["every"] or _is_unanswered(labels, example):
                marks = labels.pack(Answer(spans, categories=likely))
                candidates[pk] = marks.entities + marks.categories
        done += len(part)
    with run.finish() as result:
        project.lock()
        finals = (
            not_being_backfilled(project).filter(pk__in=candidates).order_by("id").values_list("pk", "final")
        )
        tasks = [
            Task(document_id=pk, purpose=Task.Purpose.BACKFILL, based_on_id=final, focus=candidates[pk])
            for pk, final in finals
        ]
        batch = open_batch(project, Batch.Kind.BACKFILL, tasks, creator=run.job.creator) if tasks else None
        result |= {"scanned": len(ids), "tasks": len(tasks), "batch": batch and batch.pk}
