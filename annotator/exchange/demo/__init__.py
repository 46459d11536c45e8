"""The demo project: model-written Chinese business news about invented companies and people."""

import random
import re
import tomllib
from collections import Counter
from dataclasses import replace
from importlib.resources import files
from typing import Any

from django.core.files.base import ContentFile

from annotator.accounts.models import User
from annotator.exchange.demo.simulation import follow_the_visitor, simulate
from annotator.exchange.imports.pipeline import create_import
from annotator.guidelines.services import publish
from annotator.jobs.runner import run_here
from annotator.learning.training.retrain import start_retrain
from annotator.prelabels.models import Rule
from annotator.prelabels.rules import fill_rule, save_rule
from annotator.projects.access import member_for
from annotator.projects.labels import add_label
from annotator.projects.models import Project
from annotator.projects.services import create_project
from extraction.formats import jsonl
from extraction.rules.ready_made import READY_MADE
from extraction.spans import Example, Span

NAME = "演示 Demo"
SIZE = 360


def _material() -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath("news.toml").read_text(encoding="utf-8"))


def demo_examples() -> list[Example]:
    """Sentence frames filled with names; the same every time."""
    material, rng = _material(), random.Random(7)
    found: dict[str, Example] = {}
    while len(found) < SIZE:
        names = {label: rng.sample(about["names"], 3) for label, about in material["labels"].items()}
        text, entities = "", []
        for index, part in enumerate(
            re.split("[{}]", material["frames"][len(found) % len(material["frames"])])
        ):
            if index % 2:
                entities.append(Span(len(text), len(text) + len(names[part][-1]), part, source="model"))
                part = names[part].pop()
            text += part
        found.setdefault(
            text, Example(text, entities, id=f"demo-{len(found) + 1}", meta={"origin": "model-written"})
        )
    examples = list(found.values())
    rng.shuffle(examples)
    return examples


def open_demo(creator: User) -> Project:
    if existing := Project.objects.filter(name=NAME).first():
        return existing
    material = _material()
    project = create_project(name=NAME, mode="team", creator=creator, description=material["description"])
    for name, about in material["labels"].items():
        add_label(project=project, name=name, description=about["definition"])
        if key := about.get("pattern"):
            rule = fill_rule(
                Rule(project=project, kind="pattern"),
                label=name,
                pattern=READY_MADE[key].pattern,
                fold=True,
                name=name,
            )
        else:  # two names in three, so that the visitor has something left to do
            known = about["names"][: len(about["names"]) * 2 // 3]
            rule = fill_rule(
                Rule(project=project, kind="dictionary"), label=name, terms=known, name=f"{name}词典"
            )
        save_rule(rule)
    examples = demo_examples()
    texts = [replace(example, entities=(), labelled=False) for example in examples]
    content = ContentFile(b"".join(jsonl.write(texts, Counter())), "demo.jsonl")
    run_here(create_import(project=project, creator=creator, file=content))
    visitor = member_for(creator, project.pk, "admin")
    publish(visitor, text=material["guideline"])
    simulate(visitor, examples)
    # A CRF on character features: it needs no encoder, so the Models pages have a version within seconds.
    start_retrain(project=project, creator=creator, recipe="features")
    return project


def keep_demo_moving() -> None:
    """The tick's step."""
    if project := Project.objects.filter(name=NAME).first():
        follow_the_visitor(project, demo_examples)
