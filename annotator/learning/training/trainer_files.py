"""The files that the trainer reads beside the snapshot. Every text in them has passed the gold door."""

import json
from collections import Counter
from collections.abc import Iterable
from dataclasses import asdict, replace
from pathlib import Path
from typing import Any

from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Document
from annotator.corpus.selectors import pages
from annotator.corpus.splits.assign import mark_read
from annotator.corpus.splits.model_input import hand_to_models
from annotator.corpus.splits.near_duplicates import may_be_gold, near_dev
from annotator.corpus.splits.training_data import ACCEPTED, learnable
from annotator.learning.selectors import serving_model
from annotator.learning.training.span_answers import span_answers
from annotator.prelabels.matcher import compiled, finding_rules
from annotator.projects.labels import allowed_pairs, label_set
from annotator.projects.models import Project
from annotator.web.files import local_path
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.formats import jsonl
from extraction.models.card import CategoryGroup
from extraction.models.recipe import Recipe
from extraction.models.training.schema import StatedAttributes
from extraction.spans import Example

Split = Document.Split


def _file(folder: Path, option: str, rows: Iterable[Example]) -> list[str]:
    path = folder / f"{option}.jsonl"
    with path.open("wb") as file:
        file.writelines(jsonl.write(rows, Counter()))
    return [f"--{option}={path}"] if path.stat().st_size else []


def _pool(project: Project, size: int) -> Iterable[Example]:
    free = learnable(project).filter(status__in=[Document.Status.UNLABELLED, Document.Status.QUEUED])
    drawn = list(free.order_by("?").values_list("pk", flat=True)[:size])
    for part in chunks(drawn, 20_000):
        yield from (example for _pk, example in hand_to_models(project, Q(pk__in=part)))


def category_groups(project: Project) -> list[CategoryGroup]:
    """List the project's groups of categories, as a model takes them."""
    return [
        {"names": group.names, "single": not group.multiple, "required": group.required}
        for group in label_set(project).groups.values()
    ]


def choice_attributes(project: Project) -> StatedAttributes:
    """List each label's attributes that a model can learn."""
    return {
        label.name: {
            each["name"]: {
                "choices": each["choices"],
                "default": each["default"],
                "required": each["required"],
            }
            for each in label.attributes
            if each["kind"] == "choice"
        }
        for label in label_set(project).entities
        if label.attributes
    }


def schema(project: Project) -> dict[str, Any]:
    """Gather what `TrainingData` takes of a project's labels."""
    return {
        "allowed": allowed_pairs(project),
        "categories": category_groups(project),
        "attributes": choice_attributes(project),
    }


def knowledge(project: Project, recipe: Recipe) -> dict[str, Any]:
    """Gather the rules, definitions and schema that a recipe reads."""
    names, rules = label_set(project).names, []
    if recipe.reads_rules:
        for rule in finding_rules(project):
            if rule.label_id is None or rule.label_id in names:
                rules.append(asdict(compiled(rule, names.get(rule.label_id or 0, ""))))
    definitions = {label.name: label.description for label in label_set(project).entities}
    return {"rules": rules, "definitions": definitions} | schema(project)


def _sealed_here(project: Project) -> Exists:
    """For another project's documents: whether this one keeps the same text from its learners."""
    return Exists(
        Document.objects.filter(project=project, fingerprint=OuterRef("fingerprint")).exclude(
            split=Split.POOL
        )
    )


def _borrowed(project: Project, other: Project) -> Iterable[Example]:
    allowed = ACCEPTED & Q(~_sealed_here(project))
    close = near_dev(project, other.documents.filter(allowed))
    # This project's copies of them have now been read too.
    mark_read(project.documents.filter(fingerprint__in=other.documents.filter(allowed).values("fingerprint")))
    theirs = (example for pk, example in hand_to_models(other, allowed) if pk not in close)
    return (example for example in theirs if not may_be_gold(project, example.text))


def _start_from(project: Project, other: Project) -> Path:
    if not (version := serving_model(other)):
        raise Refused("no_model", _("%(name)s has no model to start from."), name=other.name)
    read = other.documents.filter(split=Split.POOL)
    texts = (text for page in pages(read.values_list("id", "text")) for _pk, text in page)
    if read.filter(_sealed_here(project)).exists() or any(may_be_gold(project, text) for text in texts):
        message = _(
            "The model of %(name)s may have read this project's dev or gold texts. Train jointly instead."
        )
        raise Refused("model_has_read_test", message, name=other.name)
    return local_path(version.folder)


def write_training_files(
    folder: Path, project: Project, recipe: Recipe, *, start_from: int | None, joint: int | None
) -> list[str]:
    """Write what the trainer reads beside the snapshot, and give its arguments for that."""
    (folder / "knowledge.json").write_text(json.dumps(knowledge(project, recipe)), encoding="utf-8")
    answers = (replace(each, meta=each.meta | {"settled": each.settled}) for each in span_answers(project))
    arguments = [f"--knowledge={folder / 'knowledge.json'}", *_file(folder, "answers", answers)]
    if recipe.reads_pool:
        arguments += _file(folder, "pool", _pool(project, recipe.pool_size))
    if joint:
        other = Project.objects.get(pk=joint)
        arguments += _file(folder, "joint", _borrowed(project, other))
    if start_from:
        arguments.append(f"--start-from={_start_from(project, Project.objects.get(pk=start_from))}")
    return arguments
