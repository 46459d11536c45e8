"""The team's state machine. `TEAM_RUNS=300 pytest tests/annotator/test_team.py` is the long run."""

import os
from collections import Counter

from hypothesis import HealthCheck, Phase, settings
from hypothesis.stateful import run_state_machine_as_test

from annotator.autolabel import batches, labellers, planning
from annotator.learning.active import backfill, feedback
from annotator.learning.versions.predictor import Predictor, Scorer
from extraction.selection.machine_cut import Plan
from tests.annotator.helpers import configure
from tests.annotator.team_machine import Reader, Team, telling

RUNS = int(os.environ.get("TEAM_RUNS", 0))


def test_the_promises_hold_whatever_a_team_does(team, monkeypatch):
    configure(
        team, spot_check_min=2, second_opinion_share=0.3, dev_size=6, feedback_doubtful=2, feedback_random=3
    )
    team.lead.upload([telling(story, way) for story in range(28) for way in range(1 + (story % 4 == 0))])
    reader, reached = Reader(), Counter()

    def predictor(run):
        return Predictor(
            run.project, Scorer(1, quick=True), lambda: reader, {"ORG": team.project.labels.earliest("id").pk}
        )

    for module in (feedback, backfill):
        monkeypatch.setattr(module, "best_predictor", predictor)
    # As the quick learner: a version's live score is taken on dev, and the reader would count that as a leak.
    monkeypatch.setattr(feedback, "predictor_of", predictor)
    monkeypatch.setattr(
        labellers,
        "predictor_of",
        lambda version: Predictor(version.project, Scorer(version.pk), lambda: reader, version.label_ids),
    )
    for module in (planning, batches):
        monkeypatch.setattr(
            module, "plan", lambda pool, *_rest, **_more: Plan(len(pool), (3, 5), 4, 1) if pool else None
        )
    options = settings(
        max_examples=RUNS or 6,
        stateful_step_count=30,
        derandomize=not RUNS,
        phases=[Phase.generate],  # the product draws at random, so a failure cannot be shrunk
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Team(team, reader, reached), settings=options)
    print(reached)
    assert all(reached[each] for each in ("label", "check", "rework", "adjudicate", "accepted"))
