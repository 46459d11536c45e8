"""What the editor starts from: imported, model, LLM and rule suggestions as one consistent set."""

from dataclasses import dataclass, replace
from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.prelabels.attributes import with_attributes
from annotator.prelabels.matcher import matcher_for
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from annotator.web.prepared import prepared
from extraction.selection.suggestions import Disagreement, disagreements, merged
from extraction.spans import Answer

Source = Suggestion.Source


@dataclass(frozen=True)
class Suggested:
    answer: Answer
    # Where the model and the LLM disagree. The answer holds the surer one's reading.
    disagreements: list[Disagreement]
    disputed_categories: list[str]


@prepared
def _stored(*, document: int) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(document=document).values_list("source", *Marks._fields)


def _least_confidence(answer: Answer) -> float:
    return min((each.confidence or 0 for each in answer.categories), default=-1)


def suggestions_for(project: Project, document: Document) -> Suggested:
    """Merge a document's suggestions, and say where the two models disagree."""
    labels, stored = label_set(project), {}
    for source, entities, relations, categories in _stored(document=document.pk):
        if source == Source.IMPORT or not document.is_for_scoring:  # dev must not inherit a model's mistakes
            stored[source] = labels.unpack(
                [row | {"source": source} for row in entities], relations, categories
            )
    imported, model, llm = (
        stored.get(each) or Answer() for each in (Source.IMPORT, Source.MODEL, Source.LLM)
    )
    matcher, nests = matcher_for(project), project.options.allow_overlaps
    answer = merged(imported, model, matcher.find(document.text), nests=nests, llm=llm, shared=matcher.shared)
    # The categories of one source, as two sources may pick rivals.
    categories = imported.categories or max(model, llm, key=_least_confidence).categories
    both_chose = model.categories and llm.categories and not imported.categories
    return Suggested(
        replace(
            answer, entities=with_attributes(project, document.text, answer.entities), categories=categories
        ),
        disagreements(model.entities, llm.entities, answer.entities),
        sorted(each.label for each in set(model.categories) ^ set(llm.categories)) if both_chose else [],
    )


def suggest(project: Project, document: Document) -> Answer:
    """Merge a document's suggestions."""
    return suggestions_for(project, document).answer
