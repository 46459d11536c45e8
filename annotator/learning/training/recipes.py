"""A project's recipes: the presets, and those that its admins have saved."""

from typing import Any

from django.db import transaction
from django.utils.translation import gettext, gettext_noop

from annotator.accounts.models import User
from annotator.learning.llm.labels import has_only_llm_labels
from annotator.learning.models import SavedRecipe
from annotator.learning.training.waiting_time import Workload, minutes, speed_of_training
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from extraction.errors import Refused
from extraction.models.presets import DEFAULT_RECIPE, RECIPES, parse_recipe
from extraction.models.recipe import Recipe, known_options
from extraction.records import check_name

_ = gettext_noop
TITLES = {
    "auto": _("Recommended"),
    "quick": _("Rough"),
    "best": _("Thorough"),
    "standard": _("Plain BERT-CRF"),
    "small": _("Small and fast to serve"),
}
OFFERED = {  # on the Models page; the others are reached through a saved recipe or the API
    "quick": _("trains only a small part, to try things out"),
    "auto": _("suited to your data"),
    "best": _("trains longer, and reads more unlabelled text"),
}


def name_of(project: Project, recipe: Any) -> str:
    """Name what `options_of` takes. An object of options has no name."""
    if recipe is None:
        return project.recipes.filter(chosen=True).values_list("name", flat=True).first() or DEFAULT_RECIPE
    return recipe if isinstance(recipe, str) else ""


def title_of(name: str) -> str:
    """Give a preset's title, or a saved recipe's own name."""
    return gettext(TITLES[name]) if name in TITLES else name


def options_of(project: Project, recipe: Any) -> Any:
    """Give what `parse_recipe` takes, from a saved recipe's name, a preset's, an object, or None for the chosen one."""
    if recipe is None:
        chosen = project.recipes.filter(chosen=True).first()
        return known_options(chosen.options) if chosen else DEFAULT_RECIPE
    saved = project.recipes.filter(name=recipe).first() if isinstance(recipe, str) else None
    return known_options(saved.options) if saved else recipe


def check_recipe(options: Any, author: User) -> Recipe:
    """Read a recipe, refusing an encoder that its author may not name."""
    recipe = parse_recipe(options)
    if not author.is_superuser and (recipe.encoder or any("encoder" in member for member in recipe.members)):
        raise Refused("encoder_needs_site_admin", _("Only a site admin can name an encoder.")).at(
            field="recipe"
        )
    return recipe


@transaction.atomic
def save_recipe(
    *, project: Project, author: User, name: str, options: Any, chosen: bool = False, replace: bool = False
) -> SavedRecipe:
    """Save a recipe under a name, perhaps as the project's default. Only `replace` changes one that has the name."""
    if check_name(name, "name") in RECIPES:
        raise Refused("name_taken", _("That is the name of a preset.")).at(field="name")
    check_recipe(options, author)
    project.lock()
    if not replace and any(
        known_options(old.options) != options for old in project.recipes.filter(name=name)
    ):
        message = _(
            "There is already a recipe “%(name)s”, with other options. Choose another name, or replace that one."
        )
        raise Conflict("recipe_exists", message, name=name).at(field="name")
    if chosen:
        project.recipes.update(chosen=False)
    return project.recipes.update_or_create(name=name, defaults={"options": options, "chosen": chosen})[0]


def recipe_choices(project: Project) -> list[dict[str, Any]]:
    """List each recipe with an estimate of its time, the one that Retrain would use first.

    `minutes_afresh` is more than `minutes` for a recipe that is likely to go on from the serving version.
    """
    load, speed = Workload.of(project, llm=has_only_llm_labels(project)), speed_of_training()

    def times(name: str, recipe: Recipe) -> dict[str, int]:
        going_on = recipe.goes_on and bool(load.new) and name == load.recipe_name
        return {
            "minutes": minutes(load.work(recipe, going_on=going_on), speed),
            "minutes_afresh": minutes(load.work(recipe), speed),
        }

    saved = [
        (each.name, each.name, known_options(each.options), each.chosen)
        for each in project.recipes.order_by("name")
    ]
    presets = [(name, title_of(name), name, False) for name in RECIPES]
    return [
        {"name": name, "title": title, "options": options, "chosen": chosen, "saved": name not in RECIPES}
        | times(name, parse_recipe(options))
        for name, title, options, chosen in sorted(presets + saved, key=lambda row: not row[3])
    ]
