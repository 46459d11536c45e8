"""A retrain: snapshot in, model version out."""

import json
import shutil
import time
from collections import Counter
from contextlib import closing
from dataclasses import asdict
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

from django.conf import settings
from django.utils.translation import gettext_noop as _

from annotator.accounts.models import User
from annotator.corpus.splits.model_input import take_snapshot
from annotator.corpus.splits.training_data import learnable
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.llm.labels import labelled_by_llm, teaching_examples
from annotator.learning.selectors import accepted, ids_of
from annotator.learning.training.going_on import folder_to_go_on_from
from annotator.learning.training.recipes import check_recipe, name_of, options_of
from annotator.learning.training.trainer import events_of
from annotator.learning.training.trainer_files import write_training_files
from annotator.learning.training.waiting_time import Workload
from annotator.learning.versions.promotion import add_version
from annotator.projects.access import member_for
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from annotator.web.errors import Conflict
from annotator.web.files import local_path
from annotator.workflow.batches.near_gold import require_screened
from extraction.errors import Refused
from extraction.formats import jsonl
from extraction.models.card import ModelCard
from extraction.models.presets import parse_recipe
from extraction.models.training.events import CurvePoint


def start_retrain(
    *,
    project: Project,
    creator: User | None,
    recipe: Any = None,
    seed: int | None = None,
    start_from: int | None = None,
    joint: int | None = None,
    llm: bool = False,
) -> Job:
    """Start a retrain.

    `start_from` and `joint` are other projects, whose data the creator must be allowed to export.
    With `llm` it also learns from the language model's labels, where nobody has labelled.
    """
    options = options_of(project, recipe)
    chosen = check_recipe(options, creator) if creator and isinstance(recipe, dict) else parse_recipe(options)
    chosen = chosen.changed(
        {"encoder": chosen.encoder or settings.ENCODER, "seed": chosen.seed if seed is None else seed}
    )
    if not chosen.serves:
        raise Refused("not_servable", _("This method can be compared, but cannot serve.")).at(field="recipe")
    for other in filter(None, (start_from, joint)):
        assert creator is not None
        member_for(creator, other, "lead")
    require_screened(project, wholly=True)
    if llm and not labelled_by_llm(project).exists():
        raise Conflict("no_llm_labels", _("No document has only the language model's labels.")).at(
            field="llm"
        )
    if not llm and not accepted(learnable(project)).exists():
        raise Conflict("nothing_accepted", _("There is no accepted work to learn from yet."))
    params: dict[str, Any] = {"recipe": asdict(chosen), "start_from": start_from, "joint": joint, "llm": llm}
    params["recipe_name"] = name_of(project, recipe)
    return jobs.start(project=project, kind="retrain", creator=creator, alone=True, **params)


def _workroom(job_id: int) -> Path:
    """Kept between attempts, with the training files and the checkpoints, so that a killed run resumes."""
    return Path(settings.HOME, "training", str(job_id))


class _Plan(TypedDict):
    """What every attempt at one retrain works from."""

    snapshot: int
    arguments: list[str]
    relation_ids: dict[str, int]
    category_ids: NotRequired[dict[str, int]]
    work: float
    work_going_on: NotRequired[float]
    llm_documents: NotRequired[int]


def _add_llm_labels(project: Project, snapshot: Path, out: Path) -> int:
    """Write the snapshot and then the language model's labels to one file for the trainer, and count those.

    The stored snapshot holds only people's work.
    """
    shutil.copyfile(snapshot, out)
    with out.open("ab") as file:
        return sum(bool(file.write(line)) for line in jsonl.write(teaching_examples(project), Counter()))


def _mark_as_taught(folder: Path, documents: int) -> None:
    card = ModelCard.load(folder)
    card.counts["llm_documents"] = documents
    card.counts["pool_documents"] = (
        card.counts.get("pool_documents", 0) + documents
    )  # gold may be drawn from them
    card.counts.pop("since_fresh", None)  # so that no version inherits them unmarked
    card.save(folder)


def _prepare(run: JobRun, room: Path) -> _Plan:
    plan = room / "plan.json"
    if not plan.exists():
        project, recipe = run.project, parse_recipe(run.params["recipe"])
        run.progress("snapshot", 0)
        room.mkdir(parents=True, exist_ok=True)
        snapshot = take_snapshot(project)
        (room / "recipe.json").write_text(json.dumps(run.params["recipe"]))
        examples, taught = local_path(snapshot.file), 0
        if run.params.get("llm"):
            examples, taught = (
                room / "taught.jsonl",
                _add_llm_labels(project, examples, room / "taught.jsonl"),
            )
        arguments = [
            str(examples),
            f"--recipe={room / 'recipe.json'}",
            f"--checkpoints={room / 'checkpoints'}",
        ]
        arguments += write_training_files(
            room, project, recipe, start_from=run.params["start_from"], joint=run.params["joint"]
        )
        if recipe.goes_on and not taught and (earlier := folder_to_go_on_from(project)):
            # A copy, since that version may be deleted while this one trains.
            arguments.append(f"--after={shutil.copytree(earlier, room / 'earlier', dirs_exist_ok=True)}")
        labels, load = label_set(project), Workload.of(project, llm=bool(taught))
        stored: _Plan = {
            "snapshot": snapshot.pk,
            "arguments": arguments,
            "relation_ids": ids_of(labels.relations),
            "category_ids": ids_of(labels.categories),
            "work": load.work(recipe),
            "work_going_on": load.work(recipe, going_on=True),
            "llm_documents": taught,
        }
        plan.with_suffix(".part").write_text(json.dumps(stored))
        plan.with_suffix(".part").replace(plan)
    return cast(_Plan, json.loads(plan.read_text()))


def retrain(run: JobRun) -> None:
    """Take a snapshot, run the trainer on it, and add the version."""
    room, started = _workroom(run.job.pk), time.monotonic()
    plan, out = _prepare(run, room), room / "model"
    shutil.rmtree(out, ignore_errors=True)
    stage, progress = "loading", 0.0
    with closing(events_of("train", [*plan["arguments"], f"--out={out}"])) as events:
        for event in events:
            stage, progress = event.get("stage", stage), event.get("progress", progress)
            run.progress(stage, progress)
            if "loss" in event:
                run.plot(
                    CurvePoint(
                        step=event["step"], loss=event["loss"], f1=event["f1"], outside=event["outside"]
                    )
                )
    if taught := plan.get("llm_documents"):
        _mark_as_taught(out, taught)
    snapshot = run.project.snapshots.get(pk=plan["snapshot"])
    work = plan["work_going_on"] if "went_on" in ModelCard.load(out).reasons else plan["work"]
    # The time of a resumed run says nothing about speed.
    timing = {"seconds": round(time.monotonic() - started), "work": work if run.job.attempt == 1 else 0}
    add_version(
        run, out, snapshot, snapshot.label_ids, plan["relation_ids"], plan.get("category_ids", {}), **timing
    )
    shutil.rmtree(room, ignore_errors=True)


def clear_workrooms() -> None:
    """Remove the working folders of retrains that failed or were cancelled."""
    rooms = {int(room.name): room for room in _workroom(0).parent.glob("[0-9]*")}
    if rooms:
        for job_id in rooms.keys() - set(
            Job.objects.filter(pk__in=rooms, state__in=Job.OPEN).values_list("pk", flat=True)
        ):
            shutil.rmtree(rooms[job_id], ignore_errors=True)
