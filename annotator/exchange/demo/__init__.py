"""The demo project: model-written Chinese business news about invented companies and people."""

from collections import Counter
from dataclasses import replace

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
from extraction.demo import demo_examples, demo_material
from extraction.formats import jsonl
from extraction.rules.ready_made import READY_MADE

NAME = "演示 Demo"


def open_demo(creator: User) -> Project:
    """Find the demo project, or make it with its simulated past."""
    if existing := Project.objects.filter(name=NAME).first():
        return existing
    material = demo_material()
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
    """Let the simulated members do their part; a step of the tick."""
    if project := Project.objects.filter(name=NAME).first():
        follow_the_visitor(project, demo_examples)
