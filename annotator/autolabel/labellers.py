"""Who may label a machine batch: the serving model, the LLM, or a program whose suggestions were imported."""

import hashlib
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import orjson
from django.db.models import Exists, OuterRef, QuerySet
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.learning.models import ModelVersion
from annotator.learning.selectors import serving_model
from annotator.learning.versions.predictor import Predictor, predictor_of
from annotator.prelabels.attributes import with_attributes
from annotator.prelabels.codes import fill_codes
from annotator.prelabels.models import Suggestion
from annotator.projects.attributes import with_defaults
from annotator.projects.labels import Marks, label_set
from annotator.projects.models import Project
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.models.inference.prediction import Prediction
from extraction.selection.machine_cut import second_guessed
from extraction.spans import Answer, Category, Example

SOURCES = tuple(Suggestion.Source.values)
MODEL, LLM = Suggestion.Source.MODEL, Suggestion.Source.LLM


@dataclass(frozen=True)
class Labeller:
    project: Project
    source: str
    version: ModelVersion | None  # beside another source, it only says how far that is to be trusted
    run: int = 0  # the job's id. Suggestions can change, so another source's answers hold for one job only

    @classmethod
    def of(cls, project: Project, source: str, run: int = 0) -> Labeller:
        """Find a project's labeller as it is now, or refuse one that could not give whole answers."""
        labeller = cls(project, source, serving_model(project), 0 if source == MODEL else run)
        if source == MODEL and labeller.version is None:
            raise Refused("no_model", _("No model serves yet. Label some documents, then retrain."))
        if source == MODEL and (names := labeller.cannot_predict()):
            message = _(
                "The model cannot predict %(names)s, so it takes no documents. A retrain may teach it."
            )
            raise Refused("cannot_predict", message, names=", ".join(names[:10]))
        return labeller

    @property
    def name(self) -> str:
        """What its revisions are signed with."""
        return f"{MODEL}:{self.version.number}" if self.source == MODEL and self.version else self.source

    @cached_property
    def _predictor(self) -> Predictor | None:
        return predictor_of(self.version) if self.version else None

    @cached_property
    def key(self) -> str:
        """Changes with anything that its answers depend on, but for the rules."""
        labels = [
            (each.pk, each.attributes, each.group, each.multiple, each.required)
            for each in label_set(self.project).active
        ]
        model = self._predictor and (self._predictor.scorer.id, sorted(self._predictor.thresholds.items()))
        return hashlib.md5(
            orjson.dumps([self.source, self.run, model, labels]), usedforsecurity=False
        ).hexdigest()

    def cannot_predict(self) -> list[str]:
        """Name the labels that the model never learned, and the required attributes that it could not fill."""
        assert self.version is not None
        assert self._predictor is not None
        labels, names = label_set(self.project), self._predictor.names()
        known = {name for of_kind in names.values() for name in of_kind.values()}
        learned = {
            (names["entities"].get(label), name)
            for label, choices in self.version.card.get("attributes", {}).items()
            for name in choices
        }
        return [label.name for label in labels.active if label.name not in known] + [
            each["name"]
            for label in labels.entities
            for each in label.attributes
            if each["required"] and each["kind"] != "code" and not each["default"]
            if (label.name, each["name"]) not in learned
        ]

    def able_to_answer(self, documents: QuerySet[Document]) -> QuerySet[Document]:
        """Keep the documents that it has a whole answer for, or can make one for."""
        if self.source == MODEL:
            return documents
        suggested = Suggestion.objects.filter(document=OuterRef("pk"), source=self.source)
        if self.source == LLM:  # a label that it was not asked about would be stored as absent
            labels, prompts = label_set(self.project), self.project.llm_prompts.values_list("pk", "covered")
            whole = [pk for pk, covered in prompts if not labels.unknown(covered)]
            suggested = suggested.filter(version__in=whole)
        return documents.filter(Exists(suggested))

    def edition(self, ids: Sequence[int]) -> dict[str, Any]:
        """Say which suggestions these documents have now, for `replaced_since`. A version's answers never change."""
        if self.source == MODEL:
            return {}
        own = Suggestion.objects.filter(source=self.source).values_list("pk", "version")
        rows = [row for part in chunks(ids, 500) for row in own.filter(document__in=part)]
        return {
            "newest": max((pk for pk, _prompt in rows), default=0),
            "prompts": sorted({prompt for _pk, prompt in rows}),
        }

    def replaced_since(self, edition: Mapping[str, Any]) -> QuerySet[Suggestion]:
        """Select its suggestions that are newer than an edition: an import makes a new row, and a run renews one."""
        if not edition:
            return Suggestion.objects.none()
        own = Suggestion.objects.filter(source=self.source)
        return own.exclude(pk__lte=edition["newest"], version__in=edition["prompts"])

    def __call__(self, examples: Mapping[int, Example]) -> dict[int, Prediction]:
        """Answer for documents by id, with the values that rules and accepted codes suggest."""
        bare = [Example(each.text, meta=each.meta) for each in examples.values()]
        found = dict(zip(examples, self._predictor(bare), strict=True)) if self._predictor and bare else {}
        if self.source != MODEL:
            stored = Suggestion.objects.filter(document__in=examples, source=self.source)
            found = {
                pk: second_guessed(
                    label_set(self.project).unpack(entities, relations, categories), found.get(pk)
                )
                for pk, entities, relations, categories in stored.values_list("document", *Marks._fields)
            }
        texts = [examples[pk].text for pk in found]
        coded = fill_codes(self.project, texts, [each.answer for each in found.values()])
        return {
            pk: replace(each, entities=with_attributes(self.project, text, answer.entities))
            for (pk, each), text, answer in zip(found.items(), texts, coded, strict=True)
        }

    def finished(self, found: Prediction) -> Answer | None:
        """Give a prediction as it would be stored, with no confidences. None if it lacks something that is required."""
        labels, entities = label_set(self.project), []
        for span in found.entities:
            label = labels.named(span.label)
            values = with_defaults(label, span.attributes)
            if any(each["required"] and each["name"] not in values for each in label.attributes):
                return None
            entities.append(
                replace(span, confidence=None, source=self.source, attributes=values, attribute_confidence={})
            )
        chosen = {each.label for each in found.categories}
        for group in labels.groups.values():
            count = len(chosen.intersection(group.names))
            if (group.required and not count) or (count > 1 and not group.multiple):
                return None
        relations = [replace(link, confidence=None) for link in found.relations]
        return Answer(entities, relations, categories=sorted(map(Category, chosen))).in_order()
