"""What the editor starts from: imported, model and rule suggestions as one consistent set."""

from dataclasses import replace
from typing import Any

from django.db.models import QuerySet

from annotator.corpus.models import Document
from annotator.prelabels.matching import matcher_for
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.prepared import prepared
from extraction.spans import Answer, without_overlaps


@prepared
def _stored(*, document: int) -> QuerySet[Suggestion, Any]:
    return Suggestion.objects.filter(document=document).values_list("source", "entities", "relations")


def suggest(project: Project, document: Document) -> Answer:
    labels, stored = label_set(project), {}
    for source, entities, relations in _stored(document=document.pk):
        answer = labels.unpack(entities, relations)
        stored[source] = Answer([replace(span, source=source) for span in answer.entities], answer.relations)
    if document.split != Document.Split.POOL:
        for source in (Suggestion.Source.MODEL, Suggestion.Source.LLM):
            stored.pop(source, None)  # dev must not inherit a model's mistakes
    # An import is shown whole, nested entities and relations too. The others fill what it leaves, surest first.
    imported = stored.pop(Suggestion.Source.IMPORT, Answer())
    guesses = [span for answer in stored.values() for span in answer.entities] + matcher_for(project).find(
        document.text
    )
    taken = {at for span in imported.entities for at in range(span.start, span.end)}
    free = [span for span in guesses if taken.isdisjoint(range(span.start, span.end))]
    added = without_overlaps(sorted(free, key=lambda span: -(span.confidence or 0)))
    return Answer([*imported.entities, *added], imported.relations)
