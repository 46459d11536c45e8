"""The language model's labels: stored as suggestions, and read back for an export or to teach a model."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import IO

from django.db.models import Exists, OuterRef, Q, QuerySet

from annotator.corpus.models import Document
from annotator.corpus.selectors import pages
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.learning.models import LlmPrompt, LlmTry
from annotator.learning.selectors import accepted
from annotator.prelabels.attributes import with_attributes
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.formats import writer_for
from extraction.llm.precision import with_precision
from extraction.spans import Answer, Example

LLM = Suggestion.Source.LLM
MOST_TAUGHT = 20_000  # documents in one retrain
UNLABELLED = Q(status__in=[Document.Status.UNLABELLED, Document.Status.QUEUED])


def suggested(prompt: LlmPrompt | None = None) -> Exists:
    """For documents: whether the language model has answered, to this prompt or to any."""
    rows = Suggestion.objects.filter(document=OuterRef("pk"), source=LLM)
    return Exists(rows.filter(version=prompt.pk) if prompt else rows)


def labelled_by_llm(project: Project) -> QuerySet[Document]:
    """Select the pool's documents that the language model has labelled, and nobody else yet."""
    return learnable(project).filter(UNLABELLED, suggested())


def has_only_llm_labels(project: Project) -> bool:
    """Say whether the language model's labels are all that a retrain could learn from."""
    return not accepted(learnable(project)).exists() and labelled_by_llm(project).exists()


def taught_documents(project: Project) -> QuerySet[Document]:
    """Select those that a retrain takes: a sample, where there are too many."""
    return labelled_by_llm(project).order_by("fingerprint")[:MOST_TAUGHT]


def store(prompt: LlmPrompt, answers: Mapping[int, Answer]) -> None:
    """Store answers as suggestions, but none for a document that has been deleted meanwhile."""
    labels = label_set(prompt.project)
    rows = [
        Suggestion(document_id=pk, source=LLM, version=prompt.pk, **labels.pack(answers[pk])._asdict())
        for pk in Document.objects.filter(pk__in=answers).values_list("pk", flat=True)
    ]
    Suggestion.objects.bulk_create(
        rows,
        update_conflicts=True,
        unique_fields=["document", "source"],
        update_fields=["version", *Marks._fields],
    )


def restate_confidence(measured: LlmTry) -> Iterator[None]:
    """Give the stored answers to a prompt the precision that was just measured for it. Yields after each page."""
    prompt, labels = measured.prompt, label_set(measured.prompt.project)
    rows = Suggestion.objects.filter(document__project=prompt.project, source=LLM, version=prompt.pk)
    for page in pages(rows.values_list("id", "document", *Marks._fields)):
        store(prompt, {row[1]: with_precision(labels.unpack(*row[2:]), measured.scores) for row in page})
        yield


def _examples(project: Project, ids: Sequence[int]) -> Iterator[Example]:
    """A label that it was not asked about is unknown, not absent. So is each one in an answer from 0.1.0."""
    labels = label_set(project)
    covered = dict(project.llm_prompts.values_list("pk", "covered"))
    rows = Suggestion.objects.filter(document__in=ids, source=LLM).values_list(
        "document", "version", *Marks._fields
    )
    stored = {pk: (covered.get(version, ()), labels.unpack(*marks)) for pk, version, *marks in rows}
    for pk, each in hand_to_models(project, Q(pk__in=stored)):
        asked, answer = stored[pk]
        answer = replace(answer, entities=with_attributes(project, each.text, answer.entities))
        yield Example(
            each.text, id=each.id, meta=each.meta, unknown_labels=labels.unknown(asked)
        ).with_answer(answer)


def teaching_examples(project: Project) -> Iterator[Example]:
    """Read what a retrain may learn from the language model: never dev, gold, or a document that a person has labelled."""
    ids = taught_documents(project).values_list("pk", flat=True)
    every = label_set(project).unknown(())
    for part in chunks(sorted(ids), 2000):
        yield from (each for each in _examples(project, part) if each.unknown_labels != every)


def write_labels(project: Project, format: str, file: IO[bytes]) -> Counter[str]:
    """Write the language model's own answers for the pool, whatever people have made of them. Gives what was lost."""
    ids, lost = learnable(project).filter(suggested()).values_list("id"), Counter[str]()
    examples = (each for page in pages(ids, 2000) for each in _examples(project, [pk for (pk,) in page]))
    file.writelines(writer_for(format)(examples, lost))
    return lost
