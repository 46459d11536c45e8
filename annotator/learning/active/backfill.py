"""Jobs that look for what to ask people: one-span questions, and candidates for a new label."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice

from django.db.models import Exists, OuterRef

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.selectors import pages, visible
from annotator.corpus.splits.assign import learnable
from annotator.jobs.runner import JobRun
from annotator.learning import llm
from annotator.learning.active.feedback import score_pool
from annotator.learning.active.pool_scores import band_of, in_doubt
from annotator.learning.active.quick_learner import best_predictor
from annotator.learning.active.span_questions import open_set
from annotator.learning.selectors import accepted
from annotator.prelabels.matcher import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.models import Task
from extraction.chunks import chunks
from extraction.models.decision import chance
from extraction.selection.doubt import pick_spans
from extraction.spans import Answer, Example, Span, without_overlaps

LIKELY = 0.2  # a candidate is only a question, so a miss costs more than a false hit
LOOKED_AT = 20_000


def ask_questions(run: JobRun) -> None:
    project, labels, size = run.project, label_set(run.project), run.params["size"]
    predictor, _ids = score_pool(run)
    asked_before = Task.objects.filter(document=OuterRef("document"), purpose=Task.Purpose.VERIFY).exclude(
        state=Task.State.CANCELLED
    )
    rows = (
        in_doubt(project, predictor.key)
        .filter(~Exists(asked_before))
        .values_list("document", "document__text", "in_band")
    )
    pool = {pk: (text, labels.unpack(spans, []).entities) for pk, text, spans in rows[: 10 * size]}
    picked = pick_spans(pool, size, band_of(project))
    with run.finish() as result:
        if picked:
            open_set(project, ((pk, labels.pack(Answer([span]))[0]) for pk, span in picked))
        result["questions"] = len(picked)


def behind_on_labels(project: Project) -> Iterator[int]:
    """Accepted documents that were labelled before some entity label existed, and have no backfill task."""
    labels = label_set(project)
    entity_labels = {label.name for label in labels.entities}
    waiting = Task.objects.filter(
        document=OuterRef("pk"), purpose=Task.Purpose.BACKFILL, state__in=Task.UNFINISHED
    )
    known: dict[tuple[int, ...], bool] = {}
    for page in pages(
        accepted(visible(project)).filter(~Exists(waiting)).values_list("id", "final__covered"), 5000
    ):
        for pk, covered in page:
            if (key := tuple(covered or ())) not in known:
                known[key] = bool(labels.unknown(key) & entity_labels)
            if known[key]:
                yield pk


def _candidates(example: Example, found: list[Span], *, overlaps: bool) -> list[Span]:
    new = [span for span in found if span.label in example.unknown_labels and chance(span) >= LIKELY]
    free = [span for span in new if overlaps or not any(span.overlaps(old) for old in example.entities)]
    return without_overlaps(sorted(free, key=lambda span: -chance(span)))


def scan_for_backfill(run: JobRun) -> None:
    """A document with no candidate stays unknown for the label, unless every one is asked for."""
    project, labels, matcher = run.project, label_set(run.project), matcher_for(run.project)
    ids = list(islice(behind_on_labels(project), LOOKED_AT))
    predictor, language_model = best_predictor(run), llm.LlmClient(project) if run.params["llm"] else None
    tasks, done = [], 0
    for part in chunks(ids, 100):
        run.progress("scanning", done / len(ids))
        examples = dict(examples_by_id(project, Document.objects.filter(pk__in=part)))
        found = {pk: [replace(s, source="rules") for s in matcher.find(e.text)] for pk, e in examples.items()}
        # Dev gets the rules only.
        readable = list(learnable(project).filter(pk__in=part).values_list("pk", flat=True))
        if predictor:
            for pk, each in zip(readable, predictor([examples[pk] for pk in readable]), strict=True):
                found[pk] += each.candidates
        if language_model:
            with suppress(llm.OverBudget):  # the rules and the model go on without it
                for pk in readable:
                    run.progress("scanning", done / len(ids))
                    found[pk] += language_model.suggest(examples[pk].text, examples[pk].unknown_labels) or []
        for pk, example in examples.items():
            if (
                spans := _candidates(example, found[pk], overlaps=project.options.allow_overlaps)
            ) or run.params["every"]:
                tasks.append(
                    Task(
                        project=project,
                        document_id=pk,
                        purpose=Task.Purpose.BACKFILL,
                        focus=labels.pack(Answer(spans))[0],
                    )
                )
        done += len(part)
    with run.finish() as result:
        Task.objects.bulk_create(tasks, batch_size=500)
        result |= {"scanned": len(ids), "tasks": len(tasks)}
