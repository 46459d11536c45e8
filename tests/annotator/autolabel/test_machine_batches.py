"""Machine batches, with a stand-in model that is sure of most texts and right where it is sure."""

from collections import Counter
from types import SimpleNamespace

import pytest

from annotator.autolabel import batches, labellers, planning, rounds, scoring
from annotator.corpus import lifecycle
from annotator.corpus.splits.training_data import dev_set, learnable
from annotator.exchange.snapshots.data_card import readme
from annotator.jobs.models import Job
from annotator.jobs.runner import run_job
from annotator.jobs.services import sign_of_life
from annotator.learning.llm.labels import store
from annotator.learning.versions.predictor import Predictor, Scorer
from annotator.learning.versions.promotion import promote
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.models.inference.decision import Decision
from extraction.models.inference.prediction import Prediction
from extraction.selection.machine_cut import Plan
from extraction.spans import Answer, Span
from tests.annotator.helpers import configure, page, press, submit
from tests.cast import RIGHT, WRONG, bare, run_queued_jobs

BAR = {"max_error": 0.15}


def texts(count, hard=0, **fields):
    return [
        {"text": f"青禾位于合肥{'难' * (n < hard)}{chr(0x4E00 + 7 * n)}{chr(0x6E00 + 11 * n)}"} | fields
        for n in range(count)
    ]


class Model:
    card = SimpleNamespace(decision=Decision())

    def __init__(self):
        self.read = Counter()

    def ask_about(self, labels):
        pass

    def predict(self, examples):
        self.read.update(each.text for each in examples)
        sure = {False: 0.995, True: 0.3}
        return [
            Prediction([Span(**e, confidence=sure["难" in each.text]) for e in RIGHT], [])
            for each in examples
        ]


def serve(person, monkeypatch):
    model, project = Model(), person.project
    project.refresh_from_db()
    ids = {label.name: label.pk for label in label_set(project).entities}
    card = {"scores": {"strict": {"matched": 0, "found": 0, "expected": 0}}}
    project.model_versions.create(number=3, folder="", card=card, label_ids=ids, serving=True)
    monkeypatch.setattr(
        labellers,
        "predictor_of",
        lambda version: Predictor(version.project, Scorer(version.pk), lambda: model, ids),
    )
    return model


def run(person, path, data=BAR):
    job = person.post(path, data, status=202)
    run_queued_jobs()
    ended = person.get(f"/jobs/{job['id']}/")
    assert ended["state"] == "done", ended["error"]
    return ended["result"]


def reviews(person):
    return Counter(record.get("review") for record in person.export("all"))


def test_a_sample_proves_the_surest_documents_and_the_batch_can_be_withdrawn(solo, monkeypatch):
    solo.upload(texts(100, hard=20))
    assert run(solo, "auto-label/")["refused"]["code"] == "no_model"
    model = serve(solo, monkeypatch)
    offers = run(solo, "auto-label/plan/", {})["offers"]
    assert (offers[0]["documents"], offers[-1]["sample"], reviews(solo)) == (0, 30, {None: 100})
    made = run(solo, "auto-label/")
    assert (80 <= made["documents"] <= 85, max(model.read.values())) == (True, 1)
    assert solo.export() == []
    solo.post("auto-label/", BAR, status=409)
    assert len(solo.work(only="check")) == 30
    batch = solo.get(f"batches/{made['batch']}/")
    check = batch["spot_check"]
    assert (batch["kind"], batch["state"], check["errors"]) == ("machine", "accepted", 0)
    assert (0.08 < check["upper_bound"] < 0.11, check["labels"][0]["marks"]) == (True, 30)
    assert reviews(solo) == {"machine": made["documents"] - 30, "batch": 30, None: 100 - made["documents"]}
    own = [record for record in solo.export("all") if record.get("review") == "machine"]
    assert all((r["model"], bare(r["entities"]), "annotations" in r) == (3, RIGHT, False) for r in own)
    solo.post("snapshots/", {}, status=202), run_queued_jobs()
    card = solo.get("snapshots/")["results"][0]["card"]
    assert card["proofs"] == [{"batch": 1, "checked": 30, "upper_bound": check["upper_bound"]} | BAR]
    assert f"at most {check['upper_bound']:.1%} of its marks" in readme(card)
    assert learnable(solo.project).filter(status="accepted").count() == 30
    assert not dev_set(solo.project).filter(status="accepted").exists()
    assert (
        "with 95% confidence"
        in press(solo, "auto-label/hardest/", size=5) + solo.client.get(f"/batches/{batch['id']}/").text
    )
    assert all("难" in task["document"]["text"] for task in solo.work(limit=5)[1:])

    corrected = solo.project.documents.filter(review="machine").earliest("id")
    submit(solo, solo.post(f"documents/{corrected.pk}/open/"), WRONG)
    solo.post(f"batches/{batch['id']}/withdraw/")
    assert (reviews(solo)["machine"], reviews(solo)["batch"]) == (0, 30)
    assert solo.project.documents.filter(annotations__purpose="machine").count() == 31
    assert bare(solo.post(f"documents/{corrected.pk}/open/")["entities"]) == WRONG
    assert "Machine batches" in page(solo, "auto-label/")


def test_a_batch_that_is_not_proved_goes_back_and_gets_no_second_try(team):
    team.lead.upload(texts(70, entities=[entity | {"confidence": 0.995} for entity in RIGHT]))
    body = BAR | {"source": "import"}
    made = run(team.lead, "auto-label/", body)
    assert (made["documents"], team.a.next()) == (70, None)
    answers = iter([WRONG] * 3 + [RIGHT] * 27)  # 10% of the entities: under the bar, but not proved to be
    team.lead.work(lambda task: next(answers))
    batch = team.lead.get(f"batches/{made['batch']}/")
    assert (batch["state"], batch["verdicts"][0]["failed"]) == ("cancelled", ["entities"])
    assert batch["spot_check"]["rate"] < 0.15 < batch["spot_check"]["upper_bound"]
    assert reviews(team.lead) == {"none": 30, None: 40}
    team.lead.post(f"batches/{made['batch']}/override/", {"reason": "因为"}, status=409)
    team.lead.upload([{"text": f"青禾位于合肥之{n}", "entities": RIGHT} for n in range(25)])
    assert run(team.lead, "auto-label/", body)["batch"] is None


@pytest.mark.parametrize("source", ["import", "llm"])
def test_new_suggestions_get_a_try_of_their_own(solo, source):
    def suggest(sure):
        marks = [entity | {"confidence": sure} for entity in RIGHT]
        if source == "import":
            return solo.upload(texts(100, entities=marks))
        solo.upload(texts(100))
        prompt = solo.project.llm_prompts.create(covered=label_set(Project.objects.get()).covered())
        free = solo.project.documents.filter(status="unlabelled")
        return store(prompt, {each.pk: Answer([Span(**mark) for mark in marks]) for each in free})

    body = BAR | {"source": source}
    suggest(0.995)
    run(solo, "auto-label/", body)
    assert len(solo.work(lambda task: WRONG, only="check")) == 30
    assert run(solo, "auto-label/", body)["batch"] is None
    suggest(0.996)
    assert run(solo, "auto-label/", body)["documents"] == 69  # and one is open in the editor


@pytest.mark.parametrize(
    ("wrong", "state", "checked"), [(0, "accepted", 30), (2, "accepted", 60), (5, "cancelled", 30)]
)
def test_the_sample_grows_only_while_it_settles_nothing(solo, monkeypatch, wrong, state, checked):
    monkeypatch.setattr(batches, "plan", lambda pool, *_rest: Plan(len(pool), (30, 60, 65), 40, 1))
    solo.upload(texts(70, entities=[entity | {"confidence": 0.995} for entity in RIGHT]))
    made = run(solo, "auto-label/", BAR | {"source": "import"})
    assert "up to 65 in all" in solo.client.get(f"/batches/{made['batch']}/").text
    task, purposes = solo.next(), []
    while task and task["batch"]:  # the next look's first check follows without a gap
        purposes.append(task["purpose"])
        answer = {"entities": [] if len(purposes) <= wrong else RIGHT}
        task = solo.post(f"/tasks/{task['id']}/submit/", answer)["next"]
    batch = solo.get(f"batches/{made['batch']}/")
    assert (batch["state"], purposes, batch["spot_check"]["sample"]) == (state, ["check"] * checked, checked)
    if not wrong:  # with 5% for this one look it would be 0.095
        assert batch["spot_check"]["upper_bound"] == pytest.approx(0.127, abs=0.01)


def test_a_shard_is_left_for_another_worker_and_done_here_if_none_takes_it(solo, monkeypatch):
    solo.upload(texts(70, entities=[entity | {"confidence": 0.995} for entity in RIGHT]))
    sign_of_life("one", "default"), sign_of_life("two", "default")
    monkeypatch.setattr(planning, "LOOKED_AT", 20)
    monkeypatch.setattr(scoring, "SMALLEST_SHARD", 10)
    start, states = scoring._start_shards, []

    def taken_by_the_same_worker(*arguments):
        (shard,) = start(*arguments)
        run_job(shard.pk)
        states.append(Job.objects.values_list("state", "attempt").get(pk=shard.pk))
        return [shard]

    monkeypatch.setattr(scoring, "_start_shards", taken_by_the_same_worker)
    assert run(solo, "auto-label/", BAR | {"source": "import"})["documents"] == 70
    assert states == [("queued", 0)]


@pytest.mark.parametrize("change", [{"name": "PER"}, {"name": "类", "kind": "category"}])
def test_a_model_that_cannot_predict_a_label_takes_nothing(solo, monkeypatch, change):
    solo.upload(texts(3))
    serve(solo, monkeypatch)
    solo.post("labels/", change)
    result = run(solo, "auto-label/")
    assert (result["batch"], result["refused"]["code"]) == (None, "cannot_predict")


def test_rounds_go_on_until_the_pool_is_empty(solo, monkeypatch):
    solo.upload(texts(110, hard=25))
    retrains = []

    def retrain(project, creator):
        retrains.append(project.documents.filter(status="accepted").count())
        serve(solo, monkeypatch)
        monkeypatch.setattr(rounds, "newly_accepted", lambda project: 0)

    monkeypatch.setattr(rounds, "start_retrain", retrain)
    solo.call("put", "auto-label/rounds/", BAR | {"size": 10})
    while solo.get("auto-label/rounds/")["running"]:
        rounds.go_on()
        run_queued_jobs()
        while solo.project.tasks.filter(state="open").exclude(batch=None).exists():
            task = solo.next()
            solo.post(f"/tasks/{task['id']}/submit/", {"entities": RIGHT})
    assert (retrains, solo.get("auto-label/rounds/")["problem"]) == ([10], None)
    assert (len(solo.export()), reviews(solo)["machine"] > 35) == (110, True)
    # The first batch would have left people a whole round, so they had it first.
    kinds = list(solo.project.batches.order_by("id").values_list("kind", flat=True))
    assert kinds[:2] == ["regular", "feedback"]
    first = solo.project.batches.filter(kind="feedback").earliest("id")
    assert all("难" in text for text in first.tasks.values_list("document__text", flat=True))


def test_feedback_leaves_the_choice_to_the_rounds_and_reads_nothing_for_an_empty_batch(solo, monkeypatch):
    solo.upload(texts(3))
    serve(solo, monkeypatch)
    solo.call("put", "auto-label/rounds/", BAR)
    for code in ("in_rounds", "feedback_off"):
        promote(solo.project.model_versions.get(), None)
        run_queued_jobs()
        result = solo.project.jobs.filter(kind="feedback").latest("id").result
        assert (result["scored"], result["refused"]["code"]) == (0, code)
        solo.call("patch", "", {"settings": {"feedback_doubtful": 0, "feedback_random": 0}})


def test_only_answers_of_the_llm_that_cover_every_label_are_taken(solo):
    solo.upload(texts(3))
    ids = label_set(Project.objects.get()).covered()
    for document, covered in zip(solo.project.documents.all(), (ids, ids[:1], []), strict=True):
        document.suggestions.create(source="llm", version=solo.project.llm_prompts.create(covered=covered).pk)
    assert run(solo, "auto-label/plan/", {"source": "llm"})["pool"] == 1
    assert "Try it on labelled" in solo.client.get(f"/jobs/{solo.project.jobs.latest('id').pk}/").text
    solo.post("labels/", {"name": "PER"})
    assert run(solo, "auto-label/plan/", {"source": "llm"})["pool"] == 0


def test_a_withdrawal_waits_for_a_backfill_and_an_exclusion_drops_the_machines_answer(team):
    configure(team, quick_learner=False)
    team.lead.upload(texts(60, entities=[entity | {"confidence": 0.995} for entity in RIGHT]))
    withdraw = f"batches/{run(team.lead, 'auto-label/', BAR | {'source': 'import'})['batch']}/withdraw/"
    team.lead.work()
    assert page(team.lead, "documents/?review=machine").count(">Machine</span>") == 30
    excluded = team.project.documents.filter(review="machine").latest("id")
    lifecycle.exclude(excluded.pk), lifecycle.restore(excluded)
    assert team.project.documents.values_list("status", "final").get(pk=excluded.pk) == ("unlabelled", None)
    team.lead.post("labels/", {"name": "PER"})
    backfill = run(team.lead, "backfill/", {"every": True})["batch"]
    done = team.a.work(limit=8)
    assert team.lead.post(withdraw, status=409)["code"] == "in_open_batch"
    team.lead.post(f"batches/{backfill}/cancel/"), team.lead.post(withdraw)
    assert all(team.a.get(f"/tasks/{task['id']}/")["locked"] for task in done)
    assert reviews(team.lead) == {"batch": 30, None: 30}
