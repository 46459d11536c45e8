"""Running a model version in this process. torch is imported on the first call, not before."""

import threading
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from typing import TYPE_CHECKING

from django.utils.translation import gettext_noop as _

from annotator.learning.models import ModelVersion
from annotator.learning.selectors import serving_model
from annotator.prelabels.matching import matcher_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import local_path
from extraction.errors import Refused
from extraction.records import MAX_TEXT, check_storable
from extraction.spans import Answer, Prediction, Span

if TYPE_CHECKING:
    from extraction.models.tagger import Tagger

MAX_TEXTS = 10_000

_one_at_a_time = threading.Lock()  # torch already uses every core


@lru_cache(maxsize=2)
def _tagger(folder: str) -> "Tagger":
    from extraction.models.tagger import Tagger

    return Tagger.load(local_path(folder))


def run_model(version: ModelVersion, texts: Sequence[str]) -> list[Prediction]:
    """With the labels' names of today."""
    names = label_set(version.project).names
    today = {then: names[pk] for then, pk in version.label_ids.items() if pk in names}

    def renamed(spans: Sequence[Span]) -> list[Span]:
        return [
            replace(span, label=today[span.label], confidence=round(span.confidence or 0, 4), source="model")
            for span in spans
            if span.label in today
        ]

    with _one_at_a_time:
        found = _tagger(version.folder).predict(texts)
    return [Prediction(renamed(each.entities), renamed(each.candidates)) for each in found]


def predict(project: Project, texts: Sequence[str]) -> tuple[list[Answer], ModelVersion | None]:
    """By the serving model, or by the rules while there is none."""
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_TEXT:
        message = _("One call may hold %(texts)s texts and %(characters)s characters. Send them in parts.")
        raise Refused("too_much_text", message, texts=MAX_TEXTS, characters=MAX_TEXT).at(field="texts")
    for text in texts:
        check_storable(text, "texts")
    if version := serving_model(project):
        return [Answer(found.entities) for found in run_model(version, texts)], version
    matcher = matcher_for(project)
    return [Answer([replace(span, source="rules") for span in matcher.find(text)]) for text in texts], None
