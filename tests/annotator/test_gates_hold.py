"""Whatever people do, in whatever order: no batch is accepted round its gates, and no gold reaches a learner."""

import random
from contextlib import suppress

import pytest
from django.core.exceptions import PermissionDenied
from django.db import transaction
from hypothesis import HealthCheck, settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, rule, run_state_machine_as_test

from annotator.corpus.models import Document
from annotator.corpus.splits.assign import dev_set, learnable
from annotator.editor import parking
from annotator.projects.access import member_for
from annotator.quality import gold
from annotator.workflow.batches import lead_actions, transitions
from annotator.workflow.batches.create import create_batches
from annotator.workflow.models import Batch, Correction, Task
from annotator.workflow.tasks import submission
from annotator.workflow.tasks.answers import read_answer
from annotator.workflow.tasks.queue import next_task
from benchmarks.acceptance import simulate
from extraction.errors import Refused
from tests.annotator.batching import configure
from tests.cast import RIGHT, WRONG

_RANDOM = random.Random(0)
# Each story comes in three tellings, and a leak of any is a leak of the story.
STORIES = ["".join(chr(0x4E00 + _RANDOM.randrange(3000)) for _ in range(20)) for _ in range(14)]
TELLINGS = ("{}", "据悉，{}。", "{}，完")
names, picks = st.sampled_from(["a", "b", "lead", "admin"]), st.integers(0, 50)


def telling(story, way):
    return {"text": TELLINGS[way].format(STORIES[story]), "meta": {"story": story}}


class Project(RuleBasedStateMachine):
    def __init__(self, team, seen):
        super().__init__()
        random.seed(0)
        self.team, self.seen, self.turns = team, seen, []
        self.undo = transaction.savepoint()
        self.make_batch("regular", 6)

    def teardown(self):
        transaction.savepoint_rollback(self.undo)

    def member(self, name="admin"):
        return member_for(getattr(self.team, name).user, self.team.project.pk, "label")

    def submit(self, name, task, answer):
        with suppress(Refused, PermissionDenied):
            member, assignment = submission.assignment_for(getattr(self.team, name).user, task)
            submission.submit(member, assignment, read_answer(assignment, {"entities": answer}))

    @rule(kind=st.sampled_from(["regular", "pilot", "gold"]), size=st.integers(1, 5))
    def make_batch(self, kind, size):
        with suppress(Refused):
            create_batches(self.member(), kind=kind, size=size)

    @rule(name=names, right=st.booleans(), count=st.integers(1, 8))
    def work(self, name, right, count):
        for _task in range(count):
            if not (handed := next_task(self.member(name))):
                break
            self.turns.append((name, handed[0].task.pk))
            self.submit(name, handed[0].task.pk, RIGHT if right else WRONG)

    @rule(right=st.booleans())
    def everyone_works(self, right):
        for name in ("a", "b", "lead"):
            self.work(name, right or name == "lead", 8)

    @rule(pick=picks, right=st.booleans())
    def revise(self, pick, right):
        if self.turns:
            self.submit(*self.turns[pick % len(self.turns)], RIGHT if right else WRONG)

    @rule(name=names, action=st.sampled_from(parking.ACTIONS))
    def ask_and_settle(self, name, action):
        if handed := next_task(self.member(name)):
            with suppress(Refused):
                parking.ask(handed[1], text="?")
                parking.settle(
                    Task.objects.get(pk=handed[0].task.pk), self.member("lead"), action=action, answer="!"
                )

    @rule(pick=picks, name=names, action=st.sampled_from(["cancel", "override", "reassign", "confine"]))
    def steer(self, pick, name, action):
        batches, member = list(Batch.objects.order_by("id")), self.member()
        batch = batches[pick % len(batches)]
        with suppress(Refused):
            match action:
                case "cancel":
                    transitions.cancel(batch, member=member)
                case "override":
                    transitions.override(batch, member=member, reason="因为")
                case "reassign":
                    lead_actions.reassign(batch, member=member, to=name)
                case "confine":
                    lead_actions.confine_rework(batch, member=member, authors=[name])

    @rule(
        story=st.integers(0, len(STORIES) - 1),
        way=st.integers(0, 2),
        split=st.sampled_from(["pool", "dev", "gold"]),
    )
    def bring_in(self, story, way, split):
        self.team.admin.upload([telling(story, way)], split=split)

    @rule(allowed=st.booleans())
    def let_through(self, allowed):
        gold.let_through(self.member(), allowed=allowed)

    @invariant()
    def no_gold_reaches_a_learner(self):
        project = self.member().project
        secret = {each.meta["story"] for each in Document.objects.filter(split="gold")}
        assert secret.isdisjoint(each.meta["story"] for each in [*learnable(project), *dev_set(project)])
        self.seen["gold"] |= bool(secret)

    @invariant()
    def nothing_is_accepted_round_the_gates(self):
        accepted = Batch.objects.filter(state="accepted")
        for document in Document.objects.filter(status="accepted"):
            batch = accepted.filter(tasks__document=document).latest("closed")
            assert document.review == ("override" if batch.override_reason else "batch")
        for batch in accepted.filter(override_reason=""):
            last = batch.tasks.filter(round=batch.round, state="done")
            checks = last.filter(purpose="check")
            judged = sum(task.counts["entities"] for task in checks)
            assert Correction.objects.filter(task__in=checks).count() <= 0.05 * judged
            assert not batch.tasks.filter(state__in=Task.UNFINISHED).exists()
            assert last.filter(second=True).exists() or checks.exists()
            assert all(task.holder_id != task.based_on.author_id for task in checks)
            for second in last.filter(second=True):
                first = last.filter(
                    document=second.document_id, second=False, purpose__in=Task.OPINIONS
                ).first()
                assert first is None or first.holder_id != second.holder_id
        self.seen["accepted"] |= accepted.exists()
        self.seen["returned"] |= Batch.objects.filter(round__gt=1).exists()


def test_no_way_round_the_gates_nor_from_gold_to_a_learner(team):
    configure(team, spot_check_min=2, second_opinion_share=0.2)
    team.lead.upload([telling(story, way) for story in range(len(STORIES)) for way in (0, 1)])
    seen = dict.fromkeys(["accepted", "returned", "gold"], False)
    options = settings(
        max_examples=12,
        stateful_step_count=12,
        deadline=None,
        derandomize=True,
        database=None,
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Project(team, seen), settings=options)
    assert all(seen.values())


@pytest.mark.django_db
def test_batches_pass_as_often_as_the_stated_odds_say():
    stated, passed = simulate(batches=100, size=4, sample=2, density=10, error_rate=0.10)
    assert stated == pytest.approx(0.30, abs=0.01)
    assert passed == pytest.approx(stated, abs=3 * (stated * (1 - stated) / 100) ** 0.5)  # three deviations
