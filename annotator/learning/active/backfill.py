"""Backfill: finding candidates for a new label in work that was accepted before it existed."""

from collections.abc import Iterator, Sequence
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
from annotator.learning.llm.asking import LlmClient
from annotator.learning.llm.endpoints import require_endpoint
from annotator.learning.selectors import accepted
from annotator.learning.versions.predictor import without_rivals
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import LabelSet, Rows, label_set
from annotator.projects.models import Member, Project
from annotator.workflow.batches.create import check_feasible, open_batch
from annotator.workflow.models import Batch, Task
from extraction.chunks import chunks
from extraction.errors import Refused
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


def _llm_answers(client: LlmClient, examples: dict[int, Example]) -> Iterator[tuple[int, Answer]]:
    """Ask about each text's unknown labels alone."""
    for unknown in sorted({each.unknown_labels for each in examples.values()}, key=sorted):
        texts = {pk: each.text for pk, each in examples.items() if each.unknown_labels == unknown}
        yield from ((pk, answer) for pk, answer in client.answers(texts, unknown) if answer)


def start_backfill(member: Member, *, every: bool = False, llm: bool = False) -> Job:
    """Start the job that makes a batch of backfill."""
    if llm:
        require_endpoint(member.project)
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
    candidates: dict[int, Rows] = {}
    predictor, done, llm_error = best_predictor(run), 0, None
    language_model = (
        LlmClient(project, lambda: run.progress("scanning", done / len(ids))) if run.params["llm"] else None
    )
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
        if language_model and not llm_error:
            try:
                for pk, answer in _llm_answers(language_model, readable):
                    found[pk] += answer.entities
                    categories[pk] = [*categories.get(pk, ()), *answer.categories]
            except Refused as error:  # the rules and the model go on without it
                llm_error = error
        for pk, example in examples.items():
            spans = _candidates(example, found[pk], overlaps=project.options.allow_overlaps)
            likely = _category_candidates(labels, example, list(dict.fromkeys(categories.get(pk, ()))))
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
        if llm_error := llm_error or (language_model.problem if language_model else None):
            result["llm_error"] = llm_error.to_json()
