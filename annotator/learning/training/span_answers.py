"""The answers to one-span questions, as partial labels to learn from."""

from django.db.models import Q

from annotator.corpus.models import Document, SpanAnswer
from annotator.corpus.splits.model_input import hand_to_models
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.workflow.batches.answer_rounds import latest_answers
from annotator.workflow.models import Batch, Correction, Task
from extraction.spans import Example, flatten


def span_answers(project: Project) -> list[Example]:
    """Read the accepted answers on documents that nobody has labelled whole. A checker's answer overrides."""
    batches = project.batches.filter(kind=Batch.Kind.QUESTIONS)
    counted = batches if project.solo else batches.filter(state=Batch.State.ACCEPTED)
    tasks = latest_answers(Task.objects.filter(batch__in=counted))
    unlabelled = Q(pk__in=tasks.values("document"), final=None) & ~Q(status=Document.Status.EXCLUDED)
    found = dict(hand_to_models(project, unlabelled))
    said = {
        (document, author, asked["start"], asked["end"]): entities
        for document, author, asked, entities in SpanAnswer.objects.filter(
            document__in=tasks.values("document")
        )
        .order_by("id")
        .values_list("document", "author", "asked", "entities")
    }
    overturned = Correction.objects.filter(task__in=tasks, appeal=Correction.Appeal.UPHELD)
    authors = dict(overturned.values_list("task", "author"))
    labels = label_set(project)
    for pk, document, holder, focus in tasks.order_by("id").values_list("pk", "document", "holder", "focus"):
        if focus and (example := found.get(document)):
            (asked,) = focus
            rows = said[document, authors.get(pk, holder), asked["start"], asked["end"]]
            example.settled = (*example.settled, (asked["start"], asked["end"]))
            example.entities = flatten({*example.entities, *labels.unpack(rows, []).entities})
    return list(found.values())
