"""`predict`: by the serving model, from a cache where it can, with its traffic counted and sampled."""

import random
import threading
from collections.abc import Sequence
from dataclasses import dataclass, replace

from cachetools import LRUCache
from django.utils.translation import gettext_noop as _

from annotator.learning.active.pool_scores import band_of, guesses_of
from annotator.learning.llm.endpoints import require_endpoint
from annotator.learning.llm.live import second_answers
from annotator.learning.models import LiveText, ModelVersion, TrafficCount
from annotator.learning.selectors import serving_model
from annotator.learning.versions.evaluation import traffic_of
from annotator.learning.versions.predictor import predictor_of
from annotator.prelabels.attributes import with_attributes
from annotator.prelabels.codes import fill_codes
from annotator.prelabels.matcher import matcher_for
from annotator.projects.models import Project
from extraction.errors import Refused
from extraction.models.inference.prediction import Prediction
from extraction.records import MAX_TEXT, check_storable
from extraction.selection.doubt import doubt
from extraction.spans import Answer, Example
from extraction.text import fingerprint

MAX_TEXTS = 10_000
MAX_STORED_TEXT = 10_000  # characters; a longer text does not flow back

# Sized in characters. The key holds the project's stamp, which changes with its labels and thresholds.
_cache: LRUCache[tuple[object, ...], tuple[Prediction, int]] = LRUCache(1_000_000, lambda entry: entry[1])
_cache_lock = threading.Lock()


def run_model(version: ModelVersion, texts: Sequence[str | Example]) -> list[Prediction]:
    """Predict with a version, from the cache where it can, with today's label names and thresholds."""
    field = version.card["recipe"]["context_field"]
    examples = [Example(text) if isinstance(text, str) else text for text in texts]
    keys = [(version.folder, version.project.stamp, e.text, str(e.meta.get(field))) for e in examples]
    with _cache_lock:
        found = {key: _cache[key][0] for key in keys if key in _cache}
    if new := {key: example for key, example in zip(keys, examples, strict=True) if key not in found}:
        found.update(zip(new, predictor_of(version, gpu=False)(list(new.values())), strict=True))
        with _cache_lock:
            _cache.update((key, (found[key], min(len(new[key].text) + 20, MAX_TEXT))) for key in new)
    return [found[key] for key in keys]


def _flow_back(project: Project, texts: Sequence[str], doubtful: Sequence[bool]) -> None:
    options, picked = project.options, []
    for text, unsure in zip(texts, doubtful, strict=True):
        # The dice come first, or the random ones would be a sample of the easy rest.
        why = "random" if random.random() < options.live_random_share else "doubtful" if unsure else ""
        if why and text.strip() and len(text) <= MAX_STORED_TEXT:
            picked.append(LiveText(project=project, fingerprint=fingerprint(text), text=text, picked=why))
    if picked and (room := options.live_cap - LiveText.objects.filter(project=project).count()) > 0:
        LiveText.objects.bulk_create(picked[:room], ignore_conflicts=True)


@dataclass(frozen=True)
class Predictions:
    answers: list[Answer]
    version: ModelVersion | None
    llm_error: Refused | None = None  # the model's own answers stand where the language model failed


def predict(
    project: Project,
    examples: Sequence[Example],
    *,
    store: bool = True,
    use_llm: bool = False,
    count: bool = True,
) -> Predictions:
    """Predict with the serving model, or with the rules while there is none."""
    texts = [example.text for example in examples]
    if len(texts) > MAX_TEXTS or sum(map(len, texts)) > MAX_TEXT:
        message = _("One call may hold %(texts)s texts and %(characters)s characters. Send them in parts.")
        raise Refused("too_much_text", message, texts=MAX_TEXTS, characters=MAX_TEXT).at(field="texts")
    for text in texts:
        check_storable(text, "texts")
    if use_llm:
        require_endpoint(project)
    if version := serving_model(project):
        found = run_model(version, examples)
        doubtful = [
            bool(doubt(guesses_of(text, each), band_of(project)))
            for text, each in zip(texts, found, strict=True)
        ]
        if count and texts:
            TrafficCount.objects.create(
                version=version, texts=len(texts), counts=traffic_of(project, texts, found).to_json()
            )
    else:
        matcher = matcher_for(project)
        found = [
            Prediction([replace(span, source="rules") for span in matcher.find(text)], []) for text in texts
        ]
        doubtful = [False] * len(texts)
    if store and project.options.live_feedback and not project.archived:
        _flow_back(project, texts, doubtful)
    answers, llm_error = [each.answer for each in found], None
    if use_llm:
        unsure = {at: answer for at, answer in enumerate(answers) if doubtful[at] or not version}
        try:
            for at, answer in second_answers(project, texts, unsure, remember=store):
                answers[at] = answer
        except Refused as error:
            llm_error = error
    answers = [
        replace(answer, entities=with_attributes(project, text, answer.entities))
        for text, answer in zip(texts, fill_codes(project, texts, answers), strict=True)
    ]
    return Predictions(answers, version, llm_error)
