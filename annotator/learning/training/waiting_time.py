"""How long a retrain will take."""

from dataclasses import dataclass, replace
from typing import Self

from django.db.models import Count, Sum
from django.db.models.functions import Length

from annotator.corpus.models import Document
from annotator.corpus.records import examples_by_id
from annotator.corpus.splits.training_data import learnable
from annotator.jobs.models import Job
from annotator.learning.llm.labels import taught_documents
from annotator.learning.selectors import accepted, serving_model
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.models.hardware import usual_speed
from extraction.models.presets import RECIPES
from extraction.models.recipe import Recipe
from extraction.models.training.auto_config import Outline
from extraction.models.training.estimate import work, work_going_on
from extraction.models.training.going_on import may_grow

START_SECONDS = 10
SAMPLE = 20  # documents that tell the language
TELLING_WORK = 10_000  # a shorter retrain says little about the machine's speed


@dataclass(frozen=True)
class Workload:
    """What a project's next retrain has to learn."""

    outline: Outline
    new: int  # documents since the serving version, if a retrain is likely to go on from that
    recipe_name: str  # that version's

    @classmethod
    def of(cls, project: Project, *, llm: bool = False) -> Self:
        """Measure it, with or without the language model's labels."""
        free = learnable(project)
        learned = accepted(free).aggregate(documents=Count("id"), characters=Sum(Length("text"), default=0))
        taught = list(taught_documents(project).values_list(Length("text"), flat=True)) if llm else []
        some = project.documents.filter(pk__in=list(free.values_list("pk", flat=True)[:SAMPLE]))
        labels = label_set(project)
        outline = replace(
            Outline.of([example for _pk, example in examples_by_id(project, some)], 0),
            documents=learned["documents"] + len(taught),
            characters=learned["characters"] + sum(taught),
            pool=free.filter(status=Document.Status.UNLABELLED)[: RECIPES["small"].pool_size].count(),
            labels=len(labels.entities),
            relations=bool(labels.relations),
        )
        version = None if llm else serving_model(project)
        counts = version.card["counts"] if version and version.snapshot_id else {}
        goes_on = may_grow(counts.get("since_fresh", 0), outline.documents)
        new = max(outline.documents - counts["documents"], 0) if goes_on else 0
        return cls(outline, new, version.recipe_name if version else "")

    def work(self, recipe: Recipe, *, going_on: bool = False) -> float:
        """Estimate a recipe's work."""
        return work_going_on(recipe, self.outline, self.new) if going_on else work(recipe, self.outline)


def speed_of_training() -> float:
    """Give the work a second of the site's last retrain, or else what is usual on such a machine."""
    done = Job.objects.filter(kind="retrain", state=Job.State.DONE, result__work__gt=TELLING_WORK)
    last = done.order_by("id").values_list("result", flat=True).last()
    return float(last["work"] / max(last["seconds"] - START_SECONDS, 1)) if last else usual_speed()


def minutes(amount: float, speed: float) -> int:
    """Turn work into whole minutes."""
    return max(round((START_SECONDS + amount / speed) / 60), 1)
