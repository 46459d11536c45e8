"""The demo project: model-written business news about invented companies and people."""

from collections import Counter
from dataclasses import replace
from functools import partial

from django.conf import settings
from django.core.files.base import ContentFile

from annotator.accounts.models import User
from annotator.exchange.demo.simulation import CASTS, follow_the_visitor, simulate
from annotator.exchange.imports.pipeline import create_import
from annotator.guidelines.services import publish
from annotator.jobs.runner import run_here
from annotator.learning.active.learning_curve import start_curve
from annotator.learning.training.retrain import start_retrain
from annotator.prelabels.models import Rule
from annotator.prelabels.rules import fill_rule, save_rule
from annotator.projects.access import member_for
from annotator.projects.label_changes import add_label
from annotator.projects.models import Project
from annotator.projects.services import create_project
from extraction.demo import demo_examples, demo_material
from extraction.formats import jsonl
from extraction.rules.ready_made import READY_MADE

NAMES = {"zh": "演示 Demo", "en": "English demo"}


def open_demo(creator: User, language: str) -> Project:
    """Find the demo project in a language, or make it with its simulated past."""
    if existing := Project.objects.filter(name=NAMES[language]).first():
        return existing
    material = demo_material(language)
    project = create_project(
        name=NAMES[language], mode="team", creator=creator, description=material["description"]
    )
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
            rule = fill_rule(Rule(project=project, kind="dictionary"), label=name, terms=known, name=name)
        save_rule(rule)
    examples = demo_examples(language)
    texts = [replace(example, entities=(), labelled=False) for example in examples]
    content = ContentFile(b"".join(jsonl.write(texts, Counter())), "demo.jsonl")
    run_here(create_import(project=project, creator=creator, file=content))
    visitor = member_for(creator, project.pk, "admin")
    publish(visitor, text=material["guideline"])
    simulate(visitor, examples, CASTS[language])
    # A CRF on character features: it needs no encoder, so the Models pages have a version within seconds.
    start_retrain(project=project, creator=creator, recipe="features")
    if settings.QUICK_LEARNER:  # which draws it
        start_curve(visitor)
    return project


def keep_demo_moving() -> None:
    """Let the simulated members do their part; a step of the tick."""
    languages = {name: language for language, name in NAMES.items()}
    for project in Project.objects.filter(name__in=languages):
        language = languages[project.name]
        follow_the_visitor(project, partial(demo_examples, language), CASTS[language])
