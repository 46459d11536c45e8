"""The answers that several people gave on one document, each unaware of the others."""

from collections import defaultdict

from django.db.models import Exists, OuterRef, QuerySet
from django.db.models.functions import Coalesce

from annotator.corpus.models import Annotation, Document
from annotator.projects.comparison import comparable_opinions, same_answer
from annotator.projects.labels import LabelSet, Marks, label_set
from annotator.projects.models import Project
from annotator.workflow.models import Task
from extraction.chunks import chunks
from extraction.spans import Answer

Key = tuple[int, int, int]  # batch, round, document


def opinions(project: Project, tasks: QuerySet[Task]) -> dict[Key, list[Answer]]:
    """Read the opinions to compare among these tasks, wherever a round has two or more. The first comes first."""
    labels = label_set(project)
    seconds = Task.objects.filter(
        document=OuterRef("document"), batch=OuterRef("batch"), round=OuterRef("round"), second=True
    )
    done = tasks.filter(Exists(seconds), state=Task.State.DONE, purpose__in=Task.OPINIONS)
    author = Coalesce("holder__username", "annotation__author_name")
    rows = done.order_by("second", "id").values_list(
        "batch",
        "round",
        "document",
        author,
        *(f"annotation__{column}" for column in Marks._fields),
        "annotation__covered",
    )
    found: dict[Key, list[tuple[Answer, list[int]]]] = defaultdict(list)
    for batch, number, document, name, entities, relations, categories, covered in rows:
        found[batch, number, document].append((labels.unpack(entities, relations, categories, name), covered))
    return {key: comparable_opinions(labels, given) for key, given in found.items() if len(given) > 1}


def unsettled_seconds(tasks: QuerySet[Task]) -> defaultdict[int, list[Annotation]]:
    """Read, by document, the second opinions among these tasks that no adjudication has come after."""
    ruled = Annotation.objects.filter(
        document=OuterRef("document"), purpose=Task.Purpose.ADJUDICATE, pk__gt=OuterRef("pk")
    )
    done = tasks.filter(second=True, state=Task.State.DONE).exclude(annotation=None)
    found = defaultdict(list)
    # Ids, not a subquery: with stale statistics, PostgreSQL nests a loop for each table, and takes minutes.
    for part in chunks(sorted(set(done.values_list("annotation", flat=True))), 500):
        unsettled = Annotation.objects.filter(~Exists(ruled), pk__in=part)
        for revision in unsettled.select_related("author").order_by("id"):
            found[revision.document_id].append(revision)
    return found


def opinions_to_settle(document: Document) -> list[Annotation]:
    """List what an adjudicator chooses between: the final revision, then the second opinions of any round or batch."""
    seconds = unsettled_seconds(document.tasks.all())[document.pk]
    return list(dict.fromkeys([document.final, *seconds])) if document.final else seconds


def _agree(labels: LabelSet, *revisions: Annotation) -> bool:
    return same_answer(
        labels, *comparable_opinions(labels, [(r.answer(labels), r.covered) for r in revisions])
    )


def disputed(project: Project, documents: QuerySet[Document]) -> dict[int, list[Annotation]]:
    """Find the documents that need adjudication, each with its opinions, the final revision first.

    A second opinion is settled if it agrees with the final revision, or with the answer that a checker corrected.
    """
    labels, found = label_set(project), {}
    for ids in chunks(sorted(documents.values_list("pk", flat=True)), 500):
        seconds = unsettled_seconds(Task.objects.filter(document__in=ids))
        part = list(seconds)
        checks = Task.objects.filter(document__in=part, purpose=Task.Purpose.CHECK, state=Task.State.DONE)
        corrected = {check.annotation_id: check.based_on for check in checks.select_related("based_on")}
        labelled = Document.objects.filter(pk__in=part).select_related("final__author").defer("text", "meta")
        for document in labelled.order_by("id"):
            if final := document.final:
                settled = [final, *filter(None, [corrected.get(final.pk)])]
                if not all(
                    any(_agree(labels, one, second) for one in settled) for second in seconds[document.pk]
                ):
                    found[document.pk] = list(dict.fromkeys([final, *seconds[document.pk]]))
    return found
