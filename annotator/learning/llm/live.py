"""The language model in `predict`: it decides what the model is unsure of."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace

from annotator.corpus.models import Document
from annotator.corpus.splits.near_duplicates import may_be_gold
from annotator.learning.active.pool_scores import band_of
from annotator.learning.llm.asking import LlmClient, while_the_site_answers
from annotator.projects.models import Project
from extraction.selection.suggestions import merged
from extraction.spans import Answer
from extraction.text import fingerprint

TEXTS = 20  # in one call, since each takes seconds


def _may_be_sent(project: Project, text: str) -> bool:
    dev = project.documents.filter(split=Document.Split.DEV, fingerprint=fingerprint(text))
    return bool(text.strip()) and not dev.exists() and not may_be_gold(project, text)


def _decided(model: Answer, llm: Answer, band_top: float) -> Answer:
    """What the model is sure of stays, and the language model decides the rest."""
    sure = model.with_entities([s for s in model.entities if s.confidence is None or s.confidence > band_top])
    entities = sorted(merged(sure, Answer(), llm.entities).entities)
    links = [link for source in (model, llm) for link in source.with_entities(entities).relations]
    keeps = model.categories and all((each.confidence or 0) > band_top for each in model.categories)
    categories = model.categories if keeps else llm.categories
    return replace(model, entities=entities, relations=list(dict.fromkeys(links)), categories=categories)


def second_answers(
    project: Project, texts: Sequence[str], unsure: Mapping[int, Answer], *, remember: bool
) -> Iterator[tuple[int, Answer]]:
    """Give better answers for the first of the unsure texts, by their place. Refuses at the end if any failed."""
    asked = {at: texts[at] for at in list(unsure)[:TEXTS] if _may_be_sent(project, texts[at])}
    if not asked:
        return
    with while_the_site_answers() as check_time:
        client, failed = LlmClient(project, check_time, remember=remember), False
        for at, answer in client.answers(asked):
            if answer is None:
                failed = True
            else:
                yield at, _decided(unsure[at], answer, band_of(project)[1])
    if failed and client.problem:
        raise client.problem
