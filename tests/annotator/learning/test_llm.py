"""The language model as a labeller, against a local mock of an OpenAI-compatible server."""

import json
import threading

import pytest
from django.core.management import call_command
from django.db import connection

from annotator.jobs.models import Job
from annotator.jobs.runner import run_job, shutting_down
from annotator.learning.llm import asking
from annotator.prelabels.models import Suggestion
from tests.cast import RIGHT, bare, records, run_queued_jobs
from tools.mock_llm import MockLlm, texts_in

GOOD = {"entities": [{"text": "青禾", "label": "ORG"}, {"text": "合肥", "label": "LOC"}]}


@pytest.fixture
def mock(solo, monkeypatch):
    """The solo project's language model. Every pool text may be sent, as dev is full."""
    monkeypatch.setattr("urllib3.util.Retry.sleep", lambda *details: None)
    solo.call("patch", "", {"settings": {"quick_learner": False, "near_duplicate": 1, "dev_size": 0}})
    with MockLlm(lambda text: GOOD).serving() as mock:
        mock.path = (
            f"/llm/endpoints/{solo.post('/llm/endpoints/', {'url': mock.url, 'model': 'mock'})['id']}/"
        )
        solo.call("patch", "llm/", {"endpoint": solo.get(mock.path)["id"]})
        yield mock


def finish(person, path="llm-suggestions/", **body):
    job = person.post(path, body, status=202)
    run_queued_jobs()
    return person.get(f"/jobs/{job['id']}/")


def page(person, path="models/llm/"):
    return person.client.get(f"/projects/{person.project.pk}/{path}").content.decode()


def sent(mock):
    return [text for body in mock.asked for text in texts_in(body).values()]


def test_a_project_uses_none_until_its_admin_picks_one(team):
    assert team.lead.post("llm-suggestions/", status=409)["code"] == "llm_off"
    team.admin.call("put", "/llm/", {"url": "http://llm.invalid/v1", "model": "m"})
    assert team.lead.post("predict/", {"texts": [], "llm": True}, status=409)["code"] == "llm_off"
    (offer,) = team.lead.get("llm/")["endpoints"]
    team.lead.call("patch", "llm/", {"endpoint": offer["id"]}, status=403)
    assert team.admin.call("patch", "llm/", {"endpoint": offer["id"]})["endpoint"] == offer["id"]
    assert team.admin.call("put", "/llm/", {"url": ""}) == {"url": ""}
    assert team.lead.get("llm/")["endpoint"] is None


def test_an_upgrade_leaves_each_project_with_the_endpoint_that_it_had(transactional_db, solo):
    call_command("migrate", "learning", "0007", verbosity=0)
    try:
        with connection.cursor() as cursor:
            row = "'http://llm.invalid/v1', 'm', 'k', 7"
            cursor.execute(
                f"INSERT INTO learning_llmendpoint (url, model, key, daily_requests) VALUES ({row})"
            )
    finally:
        call_command("migrate", verbosity=0)
    kept = solo.get(f"/llm/endpoints/{solo.get('llm/')['endpoint']}/")
    assert (kept["model"], kept["has_key"], kept["daily_requests"]) == ("m", True, 7)
    assert solo.get(f"/projects/{solo.post('/projects/', {'name': 'later'})['id']}/llm/")["endpoint"] is None


def test_the_endpoints_page_keeps_the_key_for_its_server_and_shows_the_real_answer(solo, mock):
    solo.call("patch", mock.path, {"key": "sk-secret"})
    for bad in ({"url": "llm/v1"}, {"url": "http://[x"}, {"key": "密钥"}, {"extra": {"stream": True}}):
        assert solo.call("patch", mock.path, bad, status=400)["field"] in bad
    form = solo.get(mock.path) | {"url": mock.url + "/", "extra": '{"top_k": 3}', "key": "", "test": ""}
    url, mock.provider = f"/llm/{form['id']}/", "deepseek"
    shown = solo.client.post(url, form, follow=True).content.decode()
    assert ("It works" in shown, "json_object" in shown, "sk-secret" in shown) == (True, True, False)
    assert (mock.keys[-1], mock.asked[-1]["top_k"]) == ("Bearer sk-secret", 3)
    mock.replies.append(401)
    assert "HTTP 401: Our reason" in solo.post(f"{mock.path}test/")["error"]["message"]
    assert solo.call("patch", mock.path, {"url": "http://llm.invalid/v1"})["has_key"] is False


def test_a_run_takes_a_selection_in_few_requests_at_once_and_never_gold_or_dev(solo, mock):
    solo.upload([{"text": "青禾位于合肥，样例。", "entities": RIGHT, "split": "pool"}], use="annotations")
    for split in ("gold", "dev"):
        solo.upload([{"text": f"青禾位于合肥，第一鹦鹉螺{split}。"}], split=split)
    solo.upload([{"text": "青禾位于合肥，第一鹦鹉螺gold。", "id": "copy"}, {"text": "别的"}, *records(32)])
    together = threading.Barrier(4, timeout=20)
    mock.answer = lambda text: together.wait() * 0 or GOOD
    result = finish(solo, q="第")["result"]
    assert (result["suggested"], result["requests"], result["tokens"]) == (32, 4, 400)
    assert [words in str(mock.asked) for words in ("样例", "鹦鹉螺", "别的")] == [True, False, False]
    assert (finish(solo, q="第")["result"]["suggested"], len(mock.asked)) == (0, 4)
    exported = [json.loads(line) for line in solo.get("llm/export/").splitlines()]
    assert [(bare(row["entities"]), row["entities"][0]["source"]) for row in exported] == [
        (RIGHT, "llm")
    ] * 32
    assert len(solo.export()) == 1  # they are nobody's work
    solo.post("labels/", {"name": "PER"})
    assert json.loads(solo.get("llm/export/").splitlines()[0])["unknown_labels"] == ["PER"]


def test_a_run_keeps_to_its_budgets_and_goes_on_where_it_stopped(solo, mock):
    solo.call("patch", mock.path, {"texts_per_request": 1, "parallel": 1})
    solo.upload(records(12))

    def stop_the_worker(text):
        if len(mock.asked) == 3:
            shutting_down.set()
        return GOOD

    mock.answer, job = stop_the_worker, solo.post("llm-suggestions/", {"purpose": "all", "max_tokens": 650})
    try:
        run_job(job["id"])
    finally:
        shutting_down.clear()
    assert Job.objects.get(pk=job["id"]).state == "queued"
    run_queued_jobs()
    result = solo.get(f"/jobs/{job['id']}/")["result"]
    assert (result["suggested"], result["tokens"], result["over_budget"]) == (6, 600, True)
    solo.call("patch", mock.path, {"daily_requests": len(mock.asked) + 2, "parallel": 4})
    assert finish(solo, purpose="all")["result"]["suggested"] == 2
    assert "requests a day" in page(solo)
    solo.call("patch", mock.path, {"daily_requests": 100})
    assert [finish(solo, **body)["result"]["suggested"] for body in ({"size": 1}, {})] == [1, 3]
    assert len(set(sent(mock))) == 12 >= len(sent(mock)) - 1


def test_a_run_for_rare_labels_leaves_the_others_unknown_and_whole_answers_alone(solo, mock):
    solo.upload([*records(1, entities=RIGHT), *records(40, entities=RIGHT[:1])[1:]], use="annotations")
    solo.upload([{"text": f"青禾位于合肥{n}"} for n in "甲乙"])
    finish(solo, q="甲")
    assert finish(solo, purpose="rare")["result"]["suggested"] == 1
    rows = [json.loads(line) for line in solo.get("llm/export/").splitlines()]
    assert [(bare(row["entities"]), row.get("unknown_labels")) for row in rows] == [
        (RIGHT, None),
        (RIGHT[1:], ["ORG"]),
    ]


def test_a_failure_is_said_and_never_cached(solo, mock, monkeypatch):
    solo.call("patch", mock.path, {"texts_per_request": 1, "parallel": 1})
    solo.upload(records(1))
    failures = {"I cannot": ["I cannot"] * 2, "cut off": [(json.dumps(GOOD), "length")] * 2}
    for words, replies in (failures | {"HTTP 400": [400] * 2, "HTTP 500": [500] * 3}).items():
        mock.replies += replies
        job = finish(solo)
        assert (job["state"], words in job["error"]["message"], mock.replies) == ("failed", True, [])
    solo.upload(records(5))
    mock.replies += [503, "Sure!", json.dumps(GOOD), 400, 400, 401]
    error = finish(solo)["error"]
    assert ("kept: 1" in error["message"], "HTTP 401" in error["causes"][0]["message"]) == (True, True)
    monkeypatch.setattr(asking, "GIVE_UP", 2)
    mock.replies += ["No"] * 9
    assert (finish(solo)["state"], len(mock.replies)) == ("failed", 4)  # three of those had failed before
    mock.replies[:] = [400, 400]
    assert finish(solo)["result"]["suggested"] == 3
    assert "1 document got no usable reply" in page(solo)


def test_a_run_waits_for_a_server_that_turns_busy_but_not_for_ever(solo, mock, monkeypatch):
    monkeypatch.setattr(asking, "PAUSES", (0.01, 0.01))
    solo.call("patch", mock.path, {"texts_per_request": 1, "parallel": 1})
    solo.upload(records(4))
    good, busy = [json.dumps(GOOD)], [429] * 3  # each request is sent three times
    mock.replies += good + busy * 2 + good + busy * 3
    error = finish(solo)["error"]
    assert ("kept: 2" in error["message"], "HTTP 429" in error["causes"][0]["message"]) == (True, True)
    assert (mock.replies, asking.used_today(solo.project)) == ([], 3)


def test_tries_are_scored_and_compared_and_their_precision_orders_the_editors_choice(solo, mock):
    solo.upload(records(20, entities=RIGHT), use="annotations", split="dev")
    solo.upload(
        [{"text": f"青禾位于合肥{n}", "entities": RIGHT, "split": "pool"} for n in "甲乙"], use="annotations"
    )
    solo.upload([{"text": "青禾位于合肥之南"}])
    assert finish(solo, "llm/tries/")["result"]["documents"] == 1  # the other is its example
    assert "第" not in str(sent(mock))
    mock.answer = lambda text: {"entities": [GOOD["entities"][0], {"text": "合肥", "label": "ORG"}]}
    assert finish(solo, "llm/tries/", dev=True, instructions="先这样")["result"]["f1"] == 0.5
    mock.answer = lambda text: GOOD
    solo.call("patch", "llm/", {"instructions": "合肥是地名"})
    finish(solo)
    tried = solo.get(f"llm/tries/{finish(solo, 'llm/tries/', dev=True)['result']['id']}/")
    assert (tried["scores"]["labels"]["LOC"]["f1"], tried["tokens"], tried["answers"][0]["same"]) == (
        1,
        300,
        True,
    )
    assert "合肥是地名" in mock.asked[-1]["messages"][0]["content"]
    assert "The try before scored 0.500 on the same ones." in page(solo)
    plan = finish(solo, "auto-label/plan/", source="llm")["result"]
    assert (plan["compared"], plan["errors"], plan["pool"]) == (20, 0, 1)
    guess = {"start": 4, "end": 8, "label": solo.project.labels.get(name="LOC").pk, "confidence": 0.52}
    Suggestion.objects.create(
        document=solo.project.documents.get(final=None), source="model", entities=[guess]
    )
    task = solo.next()
    assert (bare(task["entities"]), task["entities"][1]["confidence"]) == (RIGHT, 0.995)
    assert [(each["model"][0]["end"], each["llm"][0]["end"]) for each in task["disagreements"]] == [(8, 6)]


def test_predict_asks_only_when_told_never_about_gold_or_dev_and_says_what_failed(solo, mock, monkeypatch):
    solo.post("labels/", {"name": "位于", "kind": "relation"})
    solo.post("labels/", {"name": "新闻", "kind": "category"})
    kept = [f"青禾位于合肥，这一句属于{split}。" for split in ("gold", "dev")]
    for split, text in zip(("gold", "dev"), kept, strict=True):
        solo.upload([{"text": text}], split=split)
    link = {"head": "青禾", "tail": "合肥", "label": "位于"}
    mock.answer = lambda text: GOOD | {"relations": [link], "categories": ["新闻"]}

    def predict(*texts):
        return solo.post("predict/", {"texts": texts, "llm": True})

    solo.post("predict/", {"texts": "青禾位于合肥"})
    first, *others = predict("青禾位于合肥", *kept)["results"]
    assert (bare(first["entities"]), first["relations"][0]["tail"], first["categories"]) == (
        RIGHT,
        1,
        ["新闻"],
    )
    assert (predict("青禾位于合肥")["results"], sent(mock)) == ([first], ["青禾位于合肥"])
    assert [each["entities"] for each in others] == [[], []]
    mock.replies += [401, "No", "No"]
    assert [predict("别的")["llm_error"]["code"] for _ in range(2)] == ["llm_unavailable", "llm_unusable"]
    with asking.while_the_site_answers(), asking.while_the_site_answers():
        assert predict("别的")["llm_error"]["code"] == "llm_busy"
    monkeypatch.setattr(asking, "WEB_SECONDS", 0.1)
    hanging = threading.Event()
    mock.answer = lambda text: hanging.wait(20) and GOOD
    assert "did not answer in" in predict("别的")["llm_error"]["message"]
    hanging.set()


def test_a_backfill_goes_on_without_a_failing_llm(solo, mock):
    solo.upload(records(2, entities=RIGHT, split="pool"), use="annotations")
    solo.post("labels/", {"name": "序号"})
    solo.post("rules/", {"label": "序号", "pattern": "第0条", "name": "first"})
    mock.replies.append(401)
    result = finish(solo, "backfill/", llm=True)["result"]
    assert (result["tasks"], result["llm_error"]["code"]) == (1, "llm_unavailable")
    mock.answer = lambda text: {"entities": [{"text": "第1条", "label": "序号"}]}
    assert finish(solo, "backfill/", llm=True)["result"]["tasks"] == 1
    assert "ORG" not in mock.asked[-1]["messages"][0]["content"]


def test_its_labels_teach_a_first_model_and_what_it_was_sent_never_becomes_dev(solo, mock, in_process):
    solo.call("patch", "", {"settings": {"dev_size": 500, "feedback_doubtful": 0, "feedback_random": 0}})
    solo.upload(records(30))
    assert solo.post("retrain/", {"llm": True}, status=409)["code"] == "no_llm_labels"
    run = finish(solo, purpose="all")["result"]
    assert (run["suggested"] + run["held_back"], run["suggested"]) == (30, len(sent(mock)))
    assert 'id="id_llm" checked' in page(solo, "models/")
    assert solo.post("retrain/", status=409)["code"] == "nothing_accepted"
    version = finish(solo, "retrain/", llm=True, recipe="quick")["result"]
    assert (version["llm_documents"], version["promoted"], version["calibrated"]) == (
        run["suggested"],
        True,
        False,
    )
    assert solo.project.snapshots.get().counts == {}
    assert "labelled only by a language model" in page(solo, "models/1/")
    assert (
        bare(
            solo.post("predict/", {"texts": "青禾位于合肥，第99条。", "store": False})["results"][0][
                "entities"
            ]
        )
        == RIGHT
    )
    tasks, dev = solo.work(), {record["text"] for record in solo.export() if record["split"] == "dev"}
    assert (0 < len(dev) == run["held_back"], dev & set(sent(mock))) == (True, set())
    assert {task["document"]["text"] for task in tasks if task["without_suggestions"] == "dev"} == dev


def test_a_programs_own_suggestions_go_through_the_same_check(solo):
    solo.call("patch", "", {"settings": {"quick_learner": False, "near_duplicate": 1, "dev_size": 0}})
    solo.upload(records(300))
    solo.upload(records(300, entities=[entity | {"confidence": 0.999} for entity in RIGHT]))
    batch = finish(solo, "auto-label/", source="import", max_error=0.1)["result"]["batch"]
    solo.work(only="check")
    assert solo.get(f"batches/{batch}/")["state"] == "accepted"
