"""Against a local mock of an OpenAI-compatible server."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest

from extraction.llm.suggester import PART, Suggester
from tests.cast import RIGHT, bare, records, run_queued_jobs

GOOD = json.dumps({"entities": [{"text": "青禾", "label": "ORG"}, {"text": "合肥", "label": "LOC"}]})


@pytest.fixture
def server(solo):
    """Gives its `replies` in turn, and then good ones. A reply is a status, or content and a finish reason."""

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            server.asked.append(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
            reply = server.replies.pop(0) if server.replies else (GOOD, "stop")
            self.send_response(reply if isinstance(reply, int) else 200)
            self.end_headers()
            if not isinstance(reply, int):
                self.wfile.write(
                    json.dumps(
                        {"choices": [{"message": {"content": reply[0]}, "finish_reason": reply[1]}]}
                    ).encode()
                )

        def log_message(self, *details):
            pass

    server = HTTPServer(("127.0.0.1", 0), Handler)
    server.asked, server.replies = [], []
    server.settings = {"url": f"http://127.0.0.1:{server.server_port}/v1", "model": "mock"}
    threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
    solo.call("put", "/llm/", server.settings)
    yield server
    server.shutdown()
    server.server_close()


def ask(person):
    job = person.post("llm-suggestions/", status=202)
    run_queued_jobs()
    return person.get(f"/jobs/{job['id']}/")


def test_it_is_off_until_a_site_admin_names_an_endpoint(team):
    assert team.lead.post("llm-suggestions/", status=409)["code"] == "llm_off"
    team.lead.call("put", "/llm/", {"url": "http://127.0.0.1:1/v1", "model": "m"}, status=403)


def test_replies_become_suggestions_and_are_cached(solo, server):
    solo.upload([{"text": "青禾位于合肥，样例。", "entities": RIGHT, "split": "pool"}], use="annotations")
    solo.upload([{"text": "青禾位于合肥，鹦鹉螺。", "entities": RIGHT}], use="annotations", split="gold")
    solo.upload([{"text": "青禾位于合肥，鹦鹉螺。"}, *records(2)])
    assert (ask(solo)["result"]["suggested"], ask(solo)["result"]["suggested"], len(server.asked)) == (
        2,
        2,
        2,
    )
    assert ("样例" in str(server.asked), "鹦鹉螺" in str(server.asked)) == (True, False)
    shown = [task["entities"] for task in solo.work() if task["entities"]]
    assert (bare(shown[0]), shown[0][0]["source"]) == (RIGHT, "llm")


@pytest.mark.parametrize(
    ("replies", "outcome"),
    [
        ([503], "suggested"),
        ([("Sure! Here you go", "stop")], "suggested"),
        ([(GOOD, "length"), ('{"entities": 3}', "stop")], "failed"),
        ([(None, "stop"), ('{"entities": [{"text": 1, "label": []}]}', "stop")], "failed"),
        ([401], "llm_unavailable"),
        ([307], "llm_unavailable"),
        ([500] * 3, "llm_unavailable"),
    ],
)
def test_failures_are_retried_within_limits(solo, server, replies, outcome):
    solo.upload(records(1))
    server.replies += replies
    job = ask(solo)
    assert job["error"]["code"] == outcome if job["error"] else job["result"][outcome] == 1
    assert len(server.asked) == len(replies) + (outcome == "suggested")


def test_the_budget_stops_it(solo, server):
    solo.call("put", "/llm/", server.settings | {"daily_requests": 2})
    solo.upload(records(5))
    assert (ask(solo)["result"], len(server.asked)) == ({"suggested": 2, "failed": 0, "over_budget": True}, 2)


def test_predict_asks_only_when_told_and_never_about_gold(solo, server):
    gold = "青禾位于合肥，这一句属于黄金测试集。"
    solo.upload([{"text": gold}], split="gold")
    solo.post("predict/", {"texts": "青禾位于合肥"})
    served = solo.post("predict/", {"texts": ["青禾位于合肥", gold], "llm": True})
    assert ([bare(result["entities"]) for result in served["results"]], len(server.asked)) == ([RIGHT, []], 1)
    server.replies.append(401)
    assert solo.post("predict/", {"texts": "别的", "llm": True})["llm_error"]["code"] == "llm_unavailable"


def test_a_long_text_goes_in_parts_and_invented_wordings_are_dropped():
    text, parts = "😀青禾公司在合肥设厂。" * 200 + "长" * 1500, []
    reply = json.dumps(
        {
            "entities": [
                {"text": "合肥", "label": "LOC"},
                {"text": "火星", "label": "LOC"},
                {"text": "青禾", "label": "?"},
            ]
        }
    )
    spans = Suggester({"LOC": ""}).suggest(
        text, lambda messages, schema: parts.append(messages[-1]["content"]) or reply
    )
    assert ("".join(parts), max(map(len, parts)) <= PART) == (text, True)
    assert [text[span.start : span.end] for span in spans] == ["合肥"] * 200


def test_what_the_llm_was_sent_never_becomes_dev_and_dev_says_why_it_has_no_suggestions(solo, server):
    solo.call("patch", "", {"settings": {"quick_learner": False, "near_duplicate": 1}})
    solo.upload(records(40))
    ask(solo)
    tasks, dev = solo.work(), {record["text"] for record in solo.export() if record["split"] == "dev"}
    assert 0 < len(dev) == 40 - len(server.asked)
    assert not any(text in str(server.asked) for text in dev)
    assert {task["document"]["text"] for task in tasks if task["without_suggestions"] == "dev"} == dev
