"""The client's own work: DataFrames, pages, a server that is briefly away, and errors."""

import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import numpy
import pandas
import pytest
import quandian
from quandian import connection

from annotator.accounts.services import new_token
from tests.annotator.conftest import solo  # noqa: F401 - a fixture
from tests.cast import RIGHT, run_queued_jobs


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


def test_a_dataframe_goes_in_and_comes_back(solo, live_server, transactional_db, monkeypatch, tmp_path):  # noqa: F811
    monkeypatch.setattr(connection.time, "sleep", lambda seconds: run_queued_jobs())
    project = quandian.Client(f"{live_server.url}/", new_token(user=solo.user)).project(solo.project.pk)
    entities = numpy.array([entity | {"start": numpy.int64(entity["start"])} for entity in RIGHT])
    frame = pandas.DataFrame(
        {
            "id": [1, 2, 3],
            "text": ["青禾位于合肥\u2028", "蓝湾位于厦门", "无"],
            "entities": [entities, None, []],
            "日期": pandas.to_datetime(["2026-03-01", None, None]),
        }
    )
    project.import_records(frame, use="annotations")
    back = project.to_dataframe(entity_text=True)
    assert (list(back.id), back.text[0], back.meta[0]) == (
        [1, 3],
        frame.text[0],
        {"日期": "2026-03-01T00:00:00"},
    )
    assert [entity["text"] for entity in back.entities[0]] == ["青禾", "合肥"]
    guess = {
        "entities": [RIGHT[0] | {"confidence": 0.6}],
        "categories": ["新闻"],
        "category_confidence": {"新闻": 0.7},
    }
    project.suggest([{"id": 2, "text": "蓝湾位于厦门"} | guess])
    task = solo.next()
    assert (task["entities"][0]["confidence"], task["category_confidence"]) == (0.6, {"新闻": 0.7})
    assert [each["id"] for each in project.documents(limit=1)] == [1, 2, 3]
    assert len(project.predict(["合肥"] * 1001)) == 1001
    assert project.download_export(tmp_path / "out", "conll").read_text("utf-8").startswith("青 B-ORG")
    with pytest.raises(quandian.QuandianError, match="passes the end of the text"):
        project.import_records([{"text": "无", "entities": RIGHT}])
    gaps = pandas.DataFrame({"id": [7, None, 8], "正文": ["甲", "乙", None], "v": [[numpy.nan], None, None]})
    result = project.import_records(gaps, column="正文")
    assert (result["added"], [note["count"] for note in result["notes"]]) == (2, [1])
    assert [each["meta"] for each in project.export("all") if each["id"] == 7] == [{"v": [None]}]
    assert project.import_records(pandas.Series(["丙", None]))["added"] == 1
    tagged = [{"tokens": ["Mira", "left"], "ner_tags": [1, 0]}]
    assert project.import_records(tagged, tags=["O", "B-PER"])["labels_created"] == ["PER"]
    with pytest.raises(quandian.QuandianError) as refusal:
        project.create_batch(5, "pilot")
    assert (refusal.value.code, refusal.value.status) == ("solo_pilot", 409)


def test_a_503_is_tried_again_and_a_proxys_page_is_explained():
    replies = [(503, b"{}"), (201, json.dumps({"id": 7}).encode()), (502, b"<html>")]

    class Flaky(BaseHTTPRequestHandler):
        def do_POST(self):
            self.rfile.read(int(self.headers["Content-Length"]))
            status, body = replies.pop(0)
            self.send_response(status)
            self.end_headers()
            self.wfile.write(body)

    with HTTPServer(("127.0.0.1", 0), Flaky) as server:
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        client = quandian.Client(f"http://127.0.0.1:{server.server_port}/api/v1/", "token")
        assert client.create_project("x").id == 7
        with pytest.raises(quandian.QuandianError, match="502 Bad Gateway"):
            client.create_project("x")
        server.shutdown()
