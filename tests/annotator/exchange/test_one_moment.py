"""What goes out is of one moment, and an undo takes no other import's texts."""

import json
import random
from concurrent.futures import ThreadPoolExecutor

import pytest
from django.db import connection

from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.exchange.snapshots import create
from tests.cast import RIGHT, bare, records, run_queued_jobs


def in_another_request(action):
    def act():
        action()
        connection.close()

    with ThreadPoolExecutor(1) as thread:
        thread.submit(act).result()


def change_everything(solo, done):
    solo.call("delete", f"imports/{done['import']}/")
    clear_abandoned_imports()
    solo.post("labels/", {"name": "NUM"})


@pytest.mark.django_db(transaction=True)
def test_an_export_outlasts_an_undo_and_a_new_label(solo):
    done = solo.upload(records(1500, entities=RIGHT), use="annotations")["result"]
    pieces = iter(solo.api.get(f"/api/v1/projects/{solo.project.pk}/export/").streaming_content)
    first = next(pieces)
    in_another_request(lambda: change_everything(solo, done))
    rows = [json.loads(line) for line in (first + b"".join(pieces)).splitlines()]
    assert [bare(row["entities"]) for row in rows] == [RIGHT] * 1500
    assert solo.export() == []


@pytest.mark.django_db(transaction=True)
def test_so_does_a_snapshot(solo, monkeypatch):
    done = solo.upload(records(400, entities=RIGHT, split="pool"), use="annotations")["result"]
    uniform, waiting = create._uniform, [lambda: change_everything(solo, done)]
    monkeypatch.setattr(
        create, "_uniform", lambda record: (waiting and in_another_request(waiting.pop())) or uniform(record)
    )
    solo.post("snapshots/")
    run_queued_jobs()
    assert solo.get("snapshots/1/")["card"]["documents"]["train"] == 400


def test_an_undo_that_would_take_a_later_imports_texts_is_refused(solo):
    first, second = (solo.upload(records(count), f"{count}.jsonl")["result"]["import"] for count in (2, 3))
    assert "3.jsonl" in solo.call("delete", f"imports/{first}/", status=409)["message"]
    solo.call("delete", f"imports/{second}/"), solo.call("delete", f"imports/{first}/")
    assert solo.export("all") == []


def story(length):
    rng = random.Random(length)
    return "".join(chr(0x4E00 + rng.randrange(3000)) for _ in range(length))


@pytest.mark.parametrize("copies", [20, 21, 200])
@pytest.mark.parametrize("own_source", ["", "（来源：本报记者）"])
def test_reprints_of_a_gold_text_are_held_however_many(solo, copies, own_source):
    solo.upload([{"text": story(130) + own_source}], split="gold")
    solo.upload([{"text": f"{story(130)}（来源：第{n}报）"} for n in range(copies)])
    assert solo.export("all") == []


def test_an_export_marks_the_near_duplicates_of_dev(solo):
    texts = {story(40): "dev", f"据悉，{story(40)}": "pool", story(41): "pool"}
    solo.upload(
        [{"text": text, "entities": [], "split": split} for text, split in texts.items()],
        use="annotations",
        trust_anyway=True,
    )
    assert [record.get("near_dev") for record in solo.export()] == [None, True, None]
    solo.upload(
        [{"text": f"{story(40)}，完", "entities": [], "split": "pool"}], use="annotations", trust_anyway=True
    )
    assert [record.get("near_dev") for record in solo.export()] == [None, True, None, True]
    solo.upload(
        [{"text": f"{story(41)}，完", "entities": []}], use="annotations", trust_anyway=True, split="dev"
    )
    assert [record.get("near_dev") for record in solo.export()] == [None, True, True, True, None]


def test_near_dev_speaks_of_the_dev_documents_that_the_export_holds(solo):
    solo.upload([{"text": story(40)}], split="dev")
    texts = {story(41): "dev", f"据悉，{story(40)}": "pool", f"据悉，{story(41)}": "pool"}
    rows = [{"text": text, "entities": [], "split": split} for text, split in texts.items()]
    solo.upload(rows, use="annotations", trust_anyway=True)
    assert [record.get("near_dev") for record in solo.export()] == [None, None, True]
    assert [record.get("near_dev") for record in solo.export("all")] == [None, None, True, True]
