"""Is it worth going on? The learning curve, and what a document costs."""

import random
from statistics import fmean, median
from typing import Any

from django.utils.translation import gettext_noop as _

from annotator.corpus.models import Annotation
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.active.quick_learner import DEV_CHARACTERS, fit_head, newest_work
from annotator.learning.models import ENOUGH_MARKS
from annotator.learning.selectors import submitted
from annotator.learning.versions.predictor import one_at_a_time
from annotator.projects.labels import label_set
from annotator.projects.models import Member, Project
from extraction.chunks import chunks
from extraction.errors import Refused
from extraction.models.inference.scoring import scores_of
from extraction.models.training.data import TrainingData
from extraction.quality.corrections import corrections
from extraction.quality.scores import Tally, main_tally
from extraction.selection.expected_gain import gain_between, gain_range

NEXT = 500
CURVE_CHARACTERS = 80_000
SMALLEST = 40  # documents; an eighth of that is the curve's first point
LATEST_ANNOTATIONS = 5000
POINTS = 20


def start_curve(member: Member) -> Job:
    """Start the job that draws the learning curve."""
    return jobs.start(project=member.project, kind="curve", creator=member.user, alone=True)


def draw_curve(run: JobRun) -> None:
    """Score the quick learner on an eighth, a quarter, half and all of the work.

    A retrain lies higher, with a like slope.
    """
    project = run.project
    examples, dev = newest_work(project, CURVE_CHARACTERS, 2 * DEV_CHARACTERS)
    if len(examples) < SMALLEST or not any(example.entities or example.categories for example in dev):
        raise Refused(
            "too_little_work",
            _("A curve needs %(count)s labelled documents, and some in the dev set."),
            count=SMALLEST,
        )
    random.Random(0).shuffle(examples)
    tallies: list[tuple[int, list[Tally]]] = []  # at each size, one for each dev document
    for part in (examples[: len(examples) // share] for share in (8, 4, 2, 1)):
        if any(example.entities or example.categories for example in part):
            model = fit_head(run, TrainingData(part, dev))[0]
            with one_at_a_time:
                found = zip(dev, model.predict(dev), strict=True)
            tallies.append((len(part), [main_tally(scores_of([truth], [each])) for truth, each in found]))
    points = [(documents, sum(own, Tally()).f1 or 0) for documents, own in tallies]
    beyond = submitted(learnable(project)).count() - len(examples)  # work that the curve had no room for
    too_small = sum(len(example.entities) + len(example.categories) for example in dev) < ENOUGH_MARKS
    likely = None if too_small or not tallies else gain_range(tallies, beyond, NEXT)
    with run.finish() as result:
        result["points"] = [{"documents": documents, "f1": f1} for documents, f1 in points]
        result |= {"next": NEXT, "dev": len(dev), "gain": gain_between(points, beyond, NEXT)}
        result |= {"range": likely and list(likely), "dev_too_small": too_small}


def effort(project: Project) -> list[dict[str, Any]]:
    """Measure corrections and seconds a document over the latest work, with suggestions and without."""
    labels = label_set(project)
    own = Annotation.objects.filter(
        document__project=project, purpose="label", seconds__isnull=False
    ).order_by("-id")
    rows = list(own.values_list("suggested", "entities", "seconds")[:LATEST_ANNOTATIONS])[::-1]
    points, done = [], 0
    for part in chunks(rows, max(len(rows) // POINTS, 10)):
        point: dict[str, Any] = {"documents": (done := done + len(part))}
        for name, helped in (("with", True), ("without", False)):
            group = [row for row in part if bool(row[0]) == helped]
            made = [
                corrections(labels.unpack(offered, []), labels.unpack(kept, [])).errors
                for offered, kept, _seconds in group
            ]
            point[f"corrections_{name}"] = round(fmean(made), 2) if group else None
            point[f"seconds_{name}"] = round(median(row[2] or 0 for row in group), 1) if group else None
        points.append(point)
    return points
