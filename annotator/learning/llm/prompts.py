"""A project's labels, guideline and examples as a prompt, and the row that stands for it."""

import hashlib
import json
from collections.abc import Collection

from django.db.models import Q
from django.db.models.functions import Length

from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.training_data import learnable
from annotator.guidelines.selectors import guideline_text
from annotator.learning.llm.endpoints import setup_of
from annotator.learning.models import LlmEndpoint, LlmPrompt
from annotator.learning.selectors import accepted
from annotator.projects.labels import allowed_pairs, label_set
from annotator.projects.models import Label, Project
from extraction.llm.prompt import CategoryChoice, Prompt
from extraction.spans import Example

EXAMPLES = 6
MOST_CHOICES = 50  # of an attribute; a longer list would not fit the prompt


def _askable(label: Label) -> dict[str, list[str]]:
    """Codes come from their list, never from a language model's memory."""
    return {
        each["name"]: each["choices"]
        for each in label.attributes
        if each["kind"] != "code" and len(each["choices"]) <= MOST_CHOICES
    }


def prompt_of(project: Project, only: Collection[str] = ()) -> Prompt:
    """Write the prompt, without examples, for all labels or for only these entity labels and categories."""
    labels = label_set(project)
    entities, categories = (
        [each for each in kind if not only or each.name in only]
        for kind in (labels.entities, labels.categories)
    )
    groups = (
        CategoryChoice(
            {each.name: each.description for each in categories if each.group == name},
            group.multiple,
            group.required and (not only or set(group.names) <= set(only)),
        )
        for name, group in labels.groups.items()
    )
    return Prompt(
        entities={each.name: each.description for each in entities},
        attributes={each.name: asked for each in entities if (asked := _askable(each))},
        relations={each.name: each.description for each in labels.relations if entities and not only},
        allowed=allowed_pairs(project),
        categories=[group for group in groups if group.definitions],
        instructions=setup_of(project).instructions,
        guideline=guideline_text(project),
    )


def examples_for(project: Project) -> dict[int, Example]:
    """Choose short accepted texts, each with a label that the earlier ones lack. The oldest, so the cache holds."""
    short = accepted(learnable(project)).annotate(length=Length("text")).filter(length__lte=150)
    chosen, shown = dict[int, Example](), set[str]()
    oldest = list(short.order_by("id").values_list("pk", flat=True)[:200])
    for pk, example in hand_to_models(project, Q(pk__in=oldest)):
        marks = (example.entities, example.relations, example.categories)
        new = {mark.label for kind in marks for mark in kind} - shown
        if new and len(chosen) < EXAMPLES and not example.unknown_labels:
            chosen[pk] = example
            shown |= new
    return chosen


def _digest(endpoint: LlmEndpoint, prompt: Prompt, covered: list[int]) -> str:
    # Not the examples: they grow with people's work, which is no reason to ask about everything again.
    return hashlib.sha256(
        json.dumps([endpoint.pk, endpoint.model, prompt.system(), covered]).encode()
    ).hexdigest()


def prompt_row(project: Project, endpoint: LlmEndpoint, prompt: Prompt) -> LlmPrompt:
    """Find the row that stands for this prompt to this model. It is unsaved if it has never been sent."""
    labels = label_set(project)
    asked = {"entity": prompt.entities, "relation": prompt.relations, "category": prompt.category_names}
    covered = [labels.id_of(name, kind) for kind, names in asked.items() for name in names]
    digest = _digest(endpoint, prompt, covered)
    return project.llm_prompts.filter(digest=digest).order_by("id").first() or LlmPrompt(
        project=project,
        digest=digest,
        model=endpoint.model,
        instructions=prompt.instructions,
        covered=covered,
    )
