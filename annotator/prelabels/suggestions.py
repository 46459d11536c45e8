"""What the editor starts from: imported, model and rule suggestions as one consistent set."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.prelabels.attributes import with_attributes
from annotator.prelabels.matcher import matcher_for
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from annotator.web.prepared import prepared
from extraction.selection.suggestions import merged
from extraction.spans import Answer


@prepared
def _stored(*, document: int) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(document=document).values_list("source", *Marks._fields)


def suggest(project: Project, document: Document) -> Answer:
    """Merge a document's imported, model and rule suggestions."""
    labels, stored = label_set(project), {}
    for source, entities, relations, categories in _stored(document=document.pk):
        stored[source] = labels.unpack([row | {"source": source} for row in entities], relations, categories)
    if document.is_for_scoring:
        for source in (Suggestion.Source.MODEL, Suggestion.Source.LLM):
            stored.pop(source, None)  # dev must not inherit a model's mistakes
    answer = merged(
        stored.get(Suggestion.Source.IMPORT, Answer()),
        stored.get(Suggestion.Source.MODEL, Answer()),
        [*stored.get(Suggestion.Source.LLM, Answer()).entities, *matcher_for(project).find(document.text)],
        nests=project.options.allow_overlaps,
    )
    # The categories of one source, as two sources may pick rivals.
    sources = (Suggestion.Source.IMPORT, Suggestion.Source.MODEL, Suggestion.Source.LLM)
    categories = next((stored[s].categories for s in sources if s in stored and stored[s].categories), ())
    return replace(
        answer, entities=with_attributes(project, document.text, answer.entities), categories=categories
    )
