"""Copying a project without its data."""

import uuid

from django.db import transaction

from annotator.accounts.permissions import require_site_admin
from annotator.guidelines.selectors import guideline_text
from annotator.guidelines.services import publish
from annotator.learning.llm.endpoints import set_instructions, setup_of
from annotator.learning.models import SavedRecipe
from annotator.projects import schema
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import CodeList, Member, Project
from annotator.projects.services import create_project


def _copy_rules(source: Project, copy: Project) -> None:
    """Copy the rules, but for the wordings that annotators shared: those are pieces of the documents."""
    old, new = label_set(source), label_set(copy)
    for rule in source.rules.filter(shared=False).order_by("id"):
        if rule.label_id and rule.label_id not in old.names:
            continue  # its label was deleted
        rule.label_id = rule.label_id and new.id_of(old.names[rule.label_id], old.by_id[rule.label_id].kind)
        rule.pk, rule.project, rule.stamp = None, copy, uuid.uuid4()
        rule.save(force_insert=True)
    copy.restamp()


@transaction.atomic
def copy_project(admin: Member, *, name: str) -> Project:
    """Make a project with another's settings, labels, code lists, rules, guideline, recipes and LLM instructions."""
    require_site_admin(admin.user)
    source = admin.project
    settings = {key: value for key, value in vars(source.options).items() if key in source.settings}
    settings.pop("deadline", None)
    copy = create_project(
        name=name, mode=source.mode, creator=admin.user, description=source.description, settings=settings
    )
    schema.load(copy, schema.dump(source), admin.user)
    _copy_rules(source, copy)
    rows: list[CodeList | SavedRecipe] = [*source.code_lists.all(), *source.recipes.all()]
    for row in rows:
        row.pk, row.project = None, copy
        row.save(force_insert=True)
    if instructions := setup_of(source).instructions:  # not its endpoint: that is a choice about the texts
        set_instructions(copy, instructions)
    if (text := guideline_text(source)).strip():
        publish(member_for(admin.user, copy.pk, "admin"), text=text)
    return copy
