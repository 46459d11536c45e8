"""A model as a project sees it: with today's label names and its leads' thresholds.

torch is imported when one is first run, not before.
"""

import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from annotator.learning.models import ModelVersion
from annotator.learning.versions.thresholds import stated_thresholds
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.files import local_path
from extraction.models import methods
from extraction.models.inference.prediction import Prediction
from extraction.models.registry import METHODS
from extraction.spans import Example, Span

if TYPE_CHECKING:
    from extraction.models.tagger import Tagger

one_at_a_time = threading.RLock()  # torch already uses every core


@lru_cache(maxsize=2)
def _load(folder: str) -> "Tagger":
    return methods.load(local_path(folder))


class Scorer(NamedTuple):
    """Names a model: a version, or a fit of the quick learner."""

    id: int
    quick: bool = False


@dataclass(frozen=True)
class Predictor:
    project: Project
    scorer: Scorer
    tagger: Callable[[], "Tagger"]
    label_ids: Mapping[str, int]  # for the names that the model knows
    relation_ids: Mapping[str, int] = field(default_factory=dict)
    thresholds: Mapping[int, float] = field(default_factory=dict)

    def _today(self, found: Prediction) -> Prediction:
        names = label_set(self.project).names

        def renamed(span: Span) -> Span | None:
            name = names.get(self.label_ids.get(span.label, 0))
            return Span(span.start, span.end, name, round(span.confidence or 0, 4), "model") if name else None

        spans = list(map(renamed, found.entities))
        places = {span: place for place, span in enumerate(dict.fromkeys(filter(None, spans)))}
        relations = [
            replace(
                link,
                head=places[head],
                tail=places[tail],
                label=name,
                confidence=round(link.confidence or 0, 4),
            )
            for link in found.relations
            if (head := spans[link.head]) and (tail := spans[link.tail])
            if (name := names.get(self.relation_ids.get(link.label, 0)))
        ]
        return Prediction(list(places), list(filter(None, map(renamed, found.candidates))), relations)

    def __call__(self, texts: Sequence[str | Example]) -> list[Prediction]:
        with one_at_a_time:
            tagger = self.tagger()
            tagger.ask_about(
                {
                    e.name: e.description
                    for e in label_set(self.project).entities
                    if self.label_ids.get(e.name) == e.pk
                }
            )
            by_label = {
                name: self.thresholds[pk] for name, pk in self.label_ids.items() if pk in self.thresholds
            }
            tagger.card.decision = replace(tagger.card.decision, by_label=by_label)
            found = tagger.predict(texts)
        return [self._today(each) for each in found]


def predictor_of(version: ModelVersion, *, as_trained: bool = False) -> Predictor:
    """Wrap a version for its project. `as_trained` leaves the leads' thresholds out, so that versions compare."""
    thresholds = {} if as_trained else stated_thresholds(version)
    load = partial(_load, version.folder)
    label_ids = dict(version.label_ids)
    if METHODS[
        version.card["recipe"]["method"]
    ].reads_definitions:  # it can be asked about labels that are newer than it
        label_ids |= {
            each.name: each.pk
            for each in label_set(version.project).entities
            if each.pk not in label_ids.values()
        }
    return Predictor(version.project, Scorer(version.pk), load, label_ids, version.relation_ids, thresholds)
