import gzip
import io
import json
import zipfile

import pytest
from django.core.files.storage import default_storage
from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.corpus.models import Annotation, Document
from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.exchange.models import Upload
from annotator.projects.models import Project
from tests.cast import RIGHT, WRONG, bare, records, run_queued_jobs

SENTENCES = "青禾位于合肥，一直没有搬过家。蓝湾位于厦门，明年也不打算搬走。两家公司昨天一起开了一个长会。"
LONG = {
    "id": 7,
    "text": SENTENCES,
    "entities": [*RIGHT, {"start": 15, "end": 17, "label": "ORG"}, {"start": 19, "end": 21, "label": "LOC"}],
    "relations": [{"head": 2, "tail": 3, "label": "位于"}],
}


def notes(job):
    return {note["what"]: note["count"] for note in job["result"]["notes"]}


def test_a_preview_changes_nothing_and_its_upload_can_be_imported(solo):
    file = SimpleUploadedFile(
        "新闻.csv", "今年的新闻\r\n\r\n来源;TEXT\r\n报纸;青禾位于合肥\r\n".encode("gb18030")
    )
    seen = solo.post("imports/preview/", {"file": file}, format="multipart")
    assert (seen["format"], seen["column"], seen["documents"], seen["complete"]) == ("csv", "TEXT", 1, True)
    assert solo.export("all") == []
    solo.post("imports/", {"upload": seen["upload"]}, status=202)
    run_queued_jobs()
    assert [(r["text"], r["meta"]) for r in solo.export("all")] == [("青禾位于合肥", {"来源": "报纸"})]
    stored = Upload.objects.get().file
    clear_abandoned_imports()
    assert not default_storage.exists(stored)


def test_the_pages_map_labels_and_take_the_good_lines(solo):
    lines = [json.dumps(record) for record in [LONG | {"relations": []}, {"id": 2}]]
    file = SimpleUploadedFile("a.jsonl", "\n".join(lines).encode())
    page = solo.client.post(
        f"/projects/{solo.project.pk}/import/", {"file": file}, format="multipart", follow=True
    )
    assert ">青禾<small>ORG" in page.text
    assert "Line 2: The record has no" in page.text
    chosen = {"use": "annotations", "split": "pool", "label:ORG": "LOC", "label:LOC": "", "start": ""}
    job_page = solo.client.post(page.redirect_chain[-1][0], chosen, format="multipart").url
    run_queued_jobs()
    assert "Take the good lines" in solo.client.get(job_page).text
    job_page = solo.client.post(job_page, format="multipart").url
    run_queued_jobs()
    assert "Line 2: The record has no" in solo.client.get(job_page).text
    assert [(e["start"], e["label"]) for e in solo.export()[0]["entities"]] == [(0, "LOC"), (15, "LOC")]


def test_labels_reach_documents_that_nobody_has_worked_on_and_can_be_taken_back(solo):
    solo.upload(records(3, entities=WRONG))
    solo.work(WRONG, limit=1)  # which also puts the second in the queue
    job = solo.upload(records(4, entities=RIGHT), use="annotations", split="dev")
    assert [job["result"][name] for name in ("added", "updated", "skipped")] == [1, 1, 2]
    assert [count for what, count in notes(job).items() if "not applied" in what] == [2]
    assert {r["id"]: (bare(r["entities"]), r["split"]) for r in solo.export()[1:]} == {
        "n-2": (RIGHT, "dev"),
        "n-3": (RIGHT, "dev"),
    }
    solo.call("delete", f"imports/{job['result']['import']}/", status=204)
    assert [(r["status"], r["split"]) for r in solo.export("all")[2:]] == [("unlabelled", "pool")]
    assert [bare(task["entities"]) for task in solo.work()] == [WRONG, WRONG]


def test_the_same_file_again_changes_nothing_and_says_nothing(solo):
    for use in ("suggestions", "annotations"):
        solo.upload(records(2, entities=RIGHT), use=use)
        again = solo.upload(records(2, entities=RIGHT), use=use)["result"]
        assert (again["added"], again["updated"], again["skipped"], again["notes"]) == (0, 0, 2, [])
    assert Annotation.objects.count() == 2


def test_a_lead_cannot_label_gold_by_import(team):
    team.lead.upload(records(1))
    Document.objects.update(split="gold")
    assert team.lead.upload(records(1, entities=RIGHT), use="annotations")["result"]["updated"] == 0


def test_only_an_import_without_work_can_be_undone(solo):
    first = solo.upload(records(2))["result"]["import"]
    solo.next()
    solo.call("delete", f"imports/{first}/", status=204)
    assert (solo.export("all"), solo.next(), solo.get("imports/")["results"]) == ([], None, [])
    second = solo.upload(records(2))["result"]
    assert second["added"] == 2
    solo.work(limit=1)
    assert solo.call("delete", f"imports/{second['import']}/", status=409)["code"] == "import_in_use"


def test_doccanos_zip_keeps_who_annotated_what(team):
    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as files:
        for name, second in (("li", "ORG"), ("wang", "LOC")):
            rows = [
                {"id": n, "text": f"青禾{n}", "label": [[0, 2, label]], "Comments": []}
                for n, label in enumerate(["ORG", second])
            ]
            files.writestr(f"{name}.jsonl", "\n".join(map(json.dumps, rows)))
    result = team.lead.upload(archive.getvalue(), "export.zip", use="annotations")["result"]
    assert (result["added"], result["accepted"], result["disputed"]) == (2, 1, 1)
    disputed = team.lead.export("all")[1]
    assert (disputed["status"], disputed["entities"][0]["label"]) == ("submitted", "ORG")
    assert [(a["author"], a["entities"][0]["label"]) for a in disputed["annotations"]] == [
        ("li", "ORG"),
        ("wang", "LOC"),
    ]
    assert len(team.lead.get("documents/?annotator=wang")["results"]) == 2


def test_imported_attributes_can_be_submitted(solo):
    entities = [RIGHT[0] | {"attributes": {"否定": "是"}}]
    solo.upload(records(1, entities=entities))
    solo.work(entities)
    assert solo.export()[0]["entities"][0]["attributes"] == {"否定": "是"}


def test_masked_text_is_stored_nowhere(solo):
    record = {
        "text": " 张三\t的电话是１３８００１３８０００",
        "meta": {"人": "张三"},
        "entities": [{"start": 1, "end": 3, "label": "ORG"}],
    }
    job = solo.upload([record], use="annotations", clean=True, mask=True, names=["张三"])
    (stored,) = solo.export()
    assert (stored["text"], stored["meta"], bare(stored["entities"])) == (
        "**的电话是" + "*" * 11,
        {"人": "**"},
        RIGHT[:1],
    )
    clear_abandoned_imports()
    assert "options" not in solo.project.jobs.get(pk=job["id"]).params


def test_passages_are_exported_whole_once_all_are_accepted(solo):
    assert solo.upload([LONG], passages=20)["result"]["passages"] == 3
    assert solo.upload([LONG], passages=20)["result"]["skipped"] == 1
    task = solo.next()
    for done in range(3):
        assert solo.export() == []
        if done == 1:
            assert [r["meta"]["offset"] for r in solo.export("all")] == [0, 15, 31]
        task = solo.submit(task, bare(task["entities"]), task["relations"])["next"]
    (whole,) = solo.export()
    assert (task, {name: whole[name] for name in LONG} | {"entities": bare(whole["entities"])}) == (
        None,
        LONG,
    )


def test_labels_for_a_whole_document_reach_its_passages(solo):
    solo.upload([LONG], use="text", passages=20)
    assert solo.upload([LONG], use="annotations")["result"]["updated"] == 3
    assert bare(solo.export()[0]["entities"]) == LONG["entities"]


def test_a_sealed_passage_never_leaves_with_its_document(solo):
    solo.upload([LONG], use="annotations", passages=20)
    Document.objects.filter(key="7#2").update(split="held")
    assert solo.export() == []
    assert "蓝湾" not in str(solo.export("all"))


def test_trusted_labels_can_be_spot_checked(team):
    done = team.lead.upload(records(5, entities=RIGHT), use="annotations")["result"]
    assert team.lead.post(f"imports/{done['import']}/spot-check/", status=201)["state"] == "checking"
    assert team.lead.export() == []
    team.lead.work()
    assert {record["review"] for record in team.lead.export()} == {"batch"}


def test_a_pattern_file_becomes_rules(solo):
    patterns = [
        {"label": "BRAND", "pattern": [{"lower": "land"}, {"lower": "'s"}, {"lower": "end"}]},
        {"label": "X", "pattern": [{"pos": "NOUN"}]},
    ]
    job = solo.upload(patterns)
    assert (job["result"]["rules"], sorted(notes(job).values())) == (1, [1, 1])
    solo.upload("I wear Land's End", "a.txt")
    assert bare(solo.next()["entities"]) == [{"start": 7, "end": 17, "label": "BRAND"}]


@pytest.mark.parametrize("format", ["jsonl", "doccano", "label-studio", "brat"])
def test_relations_survive_an_export_and_an_import(solo, format):
    places = [(0, 2, "ORG"), (4, 6, "ORG"), (7, 9, "ORG"), (11, 13, "LOC")]
    entities = [{"start": start, "end": end, "label": label} for start, end, label in places]
    relations = [{"head": 0, "tail": 1, "label": "收购"}, {"head": 2, "tail": 3, "label": "位于"}]
    solo.upload(
        [{"id": "n-7", "text": "青禾收购蓝湾，蓝湾位于厦门。", "entities": entities, "relations": relations}],
        use="annotations",
    )
    content = solo.api.get(f"/api/v1/projects/{solo.project.pk}/export/?format={format}").getvalue()
    solo.project = Project.objects.get(pk=solo.post("/projects/", {"name": "again"})["id"])
    solo.upload(content, "export")
    task = solo.next()
    assert (bare(task["entities"]), task["relations"], solo.export("all")[0]["id"]) == (
        entities,
        relations,
        "n-7",
    )


def test_ids_and_metadata_survive_and_a_changed_text_is_a_conflict(solo):
    record, entities = (
        {"id": "n-7", "text": "去兰州", "meta": {"来源": "报纸", "page": 3}},
        [{"start": 1, "end": 3, "label": "LOC"}],
    )
    solo.upload([record])
    solo.work(entities)
    result = solo.upload([record, {"text": "去西安"}])["result"]
    assert (result["added"], result["skipped"], len(solo.export("all"))) == (1, 1, 2)
    assert solo.upload([record | {"text": "回到兰州"}])["error"]["causes"][0]["code"] == "id_conflict"
    (kept,) = solo.export()
    assert ({name: kept[name] for name in record}, bare(kept["entities"])) == (record, entities)


def test_labels_that_differ_in_case_or_blanks_are_one_unless_both_exist(solo):
    solo.post("labels/", {"name": "loc"}, status=201)
    written = ["org", " ORG", "ＯＲＧ", "Time ", "time", "loc", "LOC"]
    rows = [{"text": "青禾位于合肥", "entities": [{"start": 0, "end": 2, "label": name}]} for name in written]
    result = solo.upload(rows, use="annotations")["result"]
    stored = [record["entities"][0]["label"] for record in solo.export()]
    assert stored == ["ORG", "ORG", "ORG", "Time", "Time", "loc", "LOC"]
    assert (result["labels_created"], result["notes"][0]["detail"]) == (["Time"], "“org” → “ORG”")


def test_two_months_whose_numbers_start_again_are_picked_at_once(solo):
    files = [
        SimpleUploadedFile("工单.csv", f"编号,正文\n1,{month}来电13812345678".encode())
        for month in ("一月", "二月")
    ]
    page = solo.client.post(
        f"/projects/{solo.project.pk}/import/", {"file": files}, format="multipart", follow=True
    )
    assert "Documents with a phone or ID number: 2." in page.text
    chosen = {"use": "suggestions", "split": "pool", "mask": "on", "start": ""}
    solo.client.post(page.redirect_chain[-1][0], chosen, format="multipart")
    run_queued_jobs()
    assert [record["text"] for record in solo.export("all")] == [
        f"{month}月来电{'*' * 11}" for month in "一二"
    ]


def test_a_compressed_file_is_not_first_read_as_text(solo):
    content = gzip.compress("19980101-01-001-001/m  林晓/nr  在/p  青禾公司/nt\n".encode(), mtime=0)
    assert solo.upload(content, "pd1998.txt.gz")["result"]["entities"] == 2
