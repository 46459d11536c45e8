"""Comparing methods on a project's own accepted work, scored on its dev set."""

import tempfile
from contextlib import closing
from pathlib import Path
from typing import Any

from django.conf import settings
from django.utils.translation import gettext_lazy as _
from django.utils.translation import gettext_noop

from annotator.corpus.splits.model_input import take_snapshot
from annotator.corpus.splits.training_data import dev_set
from annotator.jobs import services as jobs
from annotator.jobs.models import Job
from annotator.jobs.runner import JobRun
from annotator.learning.selectors import accepted
from annotator.learning.training.recipes import check_recipe, save_recipe
from annotator.learning.training.trainer import events_of
from annotator.learning.training.trainer_files import write_training_files
from annotator.projects.access import member_for
from annotator.projects.models import Member
from annotator.web.errors import Conflict
from annotator.web.files import local_path
from extraction.errors import Refused
from extraction.models.presets import BORROWING, METHOD_RECIPES
from extraction.models.recipe import Recipe

TITLES = {
    "standard": _("BERT-CRF"),
    "quick": _("CRF on the frozen encoder"),
    "few-shot": _("Few-shot student"),
    "prompt": _("Prompt and span"),
    "entlm": _("EntLM"),
    "features": _("Feature CRF"),
    "bilstm": _("BiLSTM-CRF"),
    "generate": _("Generated structure"),
    "lightner": _("LightNER"),
    "template": _("TemplateNER"),
    "tradaboost": _("TrAdaBoost"),
    "warm-start": _("Warm start"),
    "joint": _("Joint training"),
}
# Stands for every method, so that the pool and the rules are written out.
_EVERYTHING = Recipe(pseudo="student", dictionary=True, pool_size=2000)


def start_comparison(
    member: Member,
    *,
    methods: list[str],
    shots: list[int],
    seeds: int,
    joint: int | None = None,
    seq2seq: str = "",
) -> Job:
    """Start the job that compares methods."""
    check_recipe({"encoder": seq2seq}, member.user)
    if not accepted(dev_set(member.project)).exists():
        raise Conflict(
            "empty_dev",
            gettext_noop(
                "Methods are scored on the dev set, which has no accepted document yet. Label some more."
            ),
        )
    if joint:
        member_for(member.user, joint, "lead")
    return jobs.start(
        project=member.project,
        kind="compare",
        creator=member.user,
        alone=True,
        methods=list(methods),
        shots=sorted(set(shots)),
        seeds=seeds,
        joint=joint,
        seq2seq=seq2seq,
    )


def compare(run: JobRun) -> None:
    """Train each method on k-shot samples, and score it on dev."""
    params, rows = run.params, []
    run.progress("snapshot", 0)
    with tempfile.TemporaryDirectory(dir=settings.HOME, prefix="training-") as room:
        arguments = [
            str(local_path(take_snapshot(run.project).file)),
            f"--encoder={settings.ENCODER}",
            f"--seq2seq={params['seq2seq']}",
        ]
        arguments += write_training_files(
            Path(room), run.project, _EVERYTHING, start_from=None, joint=params["joint"]
        )
        arguments += [
            "--methods",
            *params["methods"],
            "--shots",
            *map(str, params["shots"]),
            f"--seeds={params['seeds']}",
        ]
        progress = 0.0
        with closing(events_of("compare", arguments)) as events:
            for event in events:
                run.progress("comparing", progress := event.get("progress", progress))
                if "row" in event:
                    rows.append(event["row"])
    with run.finish() as result:
        result["rows"] = rows


def can_adopt(name: str) -> bool:
    """Say whether a method can be the project's recipe.

    Those that borrow are chosen with each retrain, where the other project is named.
    """
    return name in METHOD_RECIPES and METHOD_RECIPES[name].serves and name not in BORROWING


def shown(job: Job) -> dict[str, Any]:
    """Lay a finished comparison out for its table and its plot."""
    rows = (job.result or {})["rows"]
    names = list(dict.fromkeys(row["method"] for row in rows))
    best = {shots: max(row["f1"] for row in rows if row["shots"] == shots) for shots in job.params["shots"]}
    return {
        "rows": [
            row
            | {
                "title": TITLES[row["method"]],
                "best": row["f1"] == best[row["shots"]],
                "adoptable": can_adopt(row["method"]),
            }
            for row in rows
        ],
        "points": [
            {"shots": shots} | {row["method"]: row["f1"] for row in rows if row["shots"] == shots}
            for shots in best
        ],
        "columns": " ".join(names),
        "names": "|".join(str(TITLES[name]) for name in names),
    }


def adopt(admin: Member, name: str) -> None:
    """Make a compared method the project's recipe."""
    if not can_adopt(name):
        raise Refused("not_servable", gettext_noop("This method can be compared, but cannot serve."))
    save_recipe(
        project=admin.project, author=admin.user, name=str(TITLES[name]), options={"base": name}, chosen=True
    )
