"""Labels that an import brings: where they go, what they may be called, and their spot check."""

import json
import re

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.corpus.splits.assign import mark_read
from annotator.projects.label_changes import retire_label
from tests.annotator.helpers import configure, press
from tests.cast import RIGHT, WRONG, records, run_queued_jobs


def dev_keys(person):
    return set(person.project.documents.filter(split="dev").values_list("key", flat=True))


def test_known_documents_go_to_dev_as_new_ones_do_and_an_undo_brings_them_back(solo, team):
    team.lead.upload(records(40, entities=RIGHT), use="annotations")
    solo.upload(records(50))
    done = solo.upload(records(40, entities=RIGHT), use="annotations")["result"]
    assert dev_keys(solo) == dev_keys(team.lead) != set()
    solo.call("delete", f"imports/{done['import']}/")
    assert dev_keys(solo) == set()


def test_known_documents_stay_out_of_dev_if_their_file_says_so_or_a_model_has_read_them(solo):
    solo.upload(records(40))
    mark_read(solo.project.documents.filter(key__in=[record["id"] for record in records(40)[20:]]))
    labelled = [*records(20, entities=RIGHT, split="pool"), *records(40, entities=RIGHT)[20:]]
    assert solo.upload(labelled, use="annotations")["result"]["accepted"] == 40
    assert dev_keys(solo) == set()


def spot_check(person):
    done = person.upload(records(6, entities=RIGHT), use="annotations")["result"]
    return person.post(f"imports/{done['import']}/spot-check/", status=201)


def test_a_cancelled_spot_check_leaves_the_work_trusted(solo):
    solo.post(f"batches/{spot_check(solo)['id']}/cancel/")
    assert [record["review"] for record in solo.export()] == ["imported"] * 6


def test_work_that_failed_its_spot_check_comes_back_to_a_solo_queue(solo):
    solo.admin = solo
    configure(solo, spot_check_min=2)
    batch = spot_check(solo)
    checked = len(solo.work(WRONG, only="check"))
    solo.post(f"batches/{batch['id']}/cancel/")
    assert 0 < len(solo.export()) == checked < 6
    assert len(solo.work()) == 6 - checked
    assert [record["review"] for record in solo.export()] == ["none"] * 6


def test_the_preview_offers_a_label_only_those_of_its_kind(solo):
    solo.post("labels/", {"name": "Kill", "kind": "relation"})
    entities, relations = [e | {"label": "Place"} for e in RIGHT], [{"head": 0, "tail": 1, "label": "In"}]
    line = json.dumps(records(1, entities=entities, relations=relations)[0])
    shown = press(solo, "import/", file=SimpleUploadedFile("a.jsonl", line.encode()))
    choices = re.findall(r'<select name="label:(\w+)"(.*?)</select>', shown, re.DOTALL)
    offered = {name: re.findall(r"→ (\w+)", options) for name, options in choices}
    assert offered == {"Place": ["ORG", "LOC"], "In": ["Kill"]}


def test_a_trusted_import_with_no_entity_asks_first(solo):
    error = solo.upload(records(3, entities=[]), use="annotations", may_stop=True)["error"]
    assert (error["code"], [cause["code"] for cause in error["causes"]]) == (
        "needs_confirmation",
        ["no_entities"],
    )
    assert solo.export("all") == []
    assert (
        solo.upload(records(3, entities=[]), use="annotations", trust_anyway=True)["result"]["accepted"] == 3
    )


@pytest.mark.parametrize(("answer", "status"), [("trust", "accepted"), ("suggest", "unlabelled")])
def test_the_pages_say_that_entities_cut_words_and_take_an_answer(solo, answer, status):
    file = SimpleUploadedFile("a.jsonl", b'{"text": "Mira left", "label": [[0, 3, "ORG"]]}')
    page = solo.client.post(
        f"/projects/{solo.project.pk}/import/", {"file": file}, format="multipart", follow=True
    )
    assert "1 of 1 entities start or end inside a word" in page.text
    chosen = {"use": "annotations", "split": "pool", "start": ""}
    job_page = solo.client.post(page.redirect_chain[-1][0], chosen, format="multipart").url
    run_queued_jobs()
    assert "Trust it anyway" in solo.client.get(job_page).text
    solo.client.post(job_page, {"answer": answer}, format="multipart")
    run_queued_jobs()
    assert [record["status"] for record in solo.export("all")] == [status]


def test_importing_again_does_not_bring_back_a_merged_label(solo):
    labels = solo.project.labels
    retire_label(labels.get(name="LOC"), merge_into=labels.get(name="ORG"))
    assert solo.upload(records(1, entities=RIGHT), use="annotations")["result"]["labels_created"] == []
    assert [entity["label"] for entity in solo.export()[0]["entities"]] == ["ORG", "ORG"]
