"""What the editor starts from: imported, model and rule suggestions as one consistent set."""

from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.prelabels.matcher import matcher_for
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.prepared import prepared
from extraction.selection.suggestions import merged
from extraction.spans import Answer


@prepared
def _stored(*, document: int) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(document=document).values_list("source", "entities", "relations")


def suggest(project: Project, document: Document) -> Answer:
    """Merge a document's imported, model and rule suggestions."""
    labels, stored = label_set(project), {}
    for source, entities, relations in _stored(document=document.pk):
        stored[source] = labels.unpack([row | {"source": source} for row in entities], relations)
    if document.is_for_scoring:
        for source in (Suggestion.Source.MODEL, Suggestion.Source.LLM):
            stored.pop(source, None)  # dev must not inherit a model's mistakes
    return merged(
        stored.get(Suggestion.Source.IMPORT, Answer()),
        stored.get(Suggestion.Source.MODEL, Answer()),
        [*stored.get(Suggestion.Source.LLM, Answer()).entities, *matcher_for(project).find(document.text)],
        nests=project.options.allow_overlaps,
    )
