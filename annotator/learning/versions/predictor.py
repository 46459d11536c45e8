"""A model as a project sees it: with today's labels and its leads' thresholds."""

import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import lru_cache, partial
from typing import TYPE_CHECKING, NamedTuple

from annotator.learning.models import ModelVersion
from annotator.learning.versions.graphs import graph_folder
from annotator.learning.versions.thresholds import stated_thresholds
from annotator.projects.attributes import with_defaults
from annotator.projects.labels import LabelSet, label_set
from annotator.projects.models import Project
from annotator.web.files import local_path
from extraction.errors import Refused
from extraction.models import methods
from extraction.models.hardware import gpu_name
from extraction.models.inference.prediction import Names, Prediction
from extraction.models.registry import METHODS
from extraction.spans import Category, Example, Span

if TYPE_CHECKING:
    from extraction.models.decoding.extractor import Extractor

one_at_a_time = threading.RLock()  # a model already uses every core


@lru_cache(maxsize=2)
def _load(folder: str, gpu: bool) -> Extractor:
    if not gpu:
        with suppress(Refused):  # an encoder that ONNX cannot hold still serves, with torch
            return methods.load(graph_folder(folder), gpu=False)
    return methods.load(local_path(folder))


class Scorer(NamedTuple):
    """Names a model: a version, or a fit of the quick learner."""

    id: int
    quick: bool = False


def _entity(labels: LabelSet, span: Span) -> Span:
    """Without the values that its label no longer allows."""
    allowed = with_defaults(labels.named(span.label), span.attributes) if span.attributes else {}
    values = {name: value for name, value in span.attributes.items() if allowed.get(name) == value}
    sure = {name: round(span.attribute_confidence[name], 4) for name in values}
    return Span(span.start, span.end, span.label, round(span.confidence or 0, 4), "model", values, sure)


def _rounded(categories: Sequence[Category]) -> list[Category]:
    return [Category(each.label, round(each.confidence or 0, 4)) for each in categories]


def without_rivals(labels: LabelSet, categories: Sequence[Category]) -> list[Category]:
    """Keep, of each group that allows only one category, the likeliest."""
    groups, kept = labels.rivals(), dict[str | Category, Category]()
    for category in sorted(categories, key=lambda each: -(each.confidence or 0)):
        kept.setdefault(groups.get(category.label, category), category)
    return list(kept.values())


@dataclass(frozen=True)
class Predictor:
    project: Project
    scorer: Scorer
    extractor: Callable[[], Extractor]
    label_ids: Mapping[str, int]  # for the names that the model knows
    relation_ids: Mapping[str, int] = field(default_factory=dict)
    category_ids: Mapping[str, int] = field(default_factory=dict)
    thresholds: Mapping[int, float] = field(default_factory=dict)

    def names(self) -> Names:
        """Give today's name for each of the model's labels that the project still has."""
        today = label_set(self.project).names
        known = {"entities": self.label_ids, "relations": self.relation_ids, "categories": self.category_ids}
        return {
            kind: {name: today[pk] for name, pk in ids.items() if pk in today} for kind, ids in known.items()
        }

    def thresholds_by_name(self) -> dict[str, float]:
        """Give the leads' thresholds, by the names that the model knows."""
        return {name: self.thresholds[pk] for name, pk in self.label_ids.items() if pk in self.thresholds}

    def __call__(self, texts: Sequence[str | Example]) -> list[Prediction]:
        labels, names = label_set(self.project), self.names()
        with one_at_a_time:
            model = self.extractor()
            model.ask_about(
                {e.name: e.description for e in labels.entities if self.label_ids.get(e.name) == e.pk}
            )
            model.card.decision = replace(model.card.decision, by_label=self.thresholds_by_name())
            found = model.predict(texts)
        return [
            Prediction(
                [_entity(labels, span) for span in each.entities],
                [_entity(labels, span) for span in each.candidates],
                [replace(link, confidence=round(link.confidence or 0, 4)) for link in each.relations],
                _rounded(
                    without_rivals(labels, each.categories)
                ),  # groups may have changed since it was trained
                _rounded(each.category_candidates),
            )
            for each in (own.renamed(names) for own in found)
        ]


def predictor_of(version: ModelVersion, *, as_trained: bool = False, gpu: bool = True) -> Predictor:
    """Wrap a version for its project. `as_trained` leaves the leads' thresholds out, so that versions compare.

    A web process passes `gpu=False`, and so never loads torch.
    """
    label_ids = dict(version.label_ids)
    if METHODS[version.card["recipe"]["method"]].reads_definitions:  # so it can be asked about newer labels
        entities = label_set(version.project).entities
        label_ids |= {each.name: each.pk for each in entities if each.pk not in label_ids.values()}
    return Predictor(
        version.project,
        Scorer(version.pk),
        partial(_load, version.folder, gpu and bool(gpu_name())),
        label_ids,
        version.relation_ids,
        version.category_ids,
        {} if as_trained else stated_thresholds(version),
    )
