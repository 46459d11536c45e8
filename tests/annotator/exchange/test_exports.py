import json

import pytest
from django.core.management import CommandError, call_command
from django.urls import reverse

from annotator.corpus.models import Document
from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.exchange.imports.writer import Writer
from annotator.jobs.models import Job
from annotator.projects.models import Project
from tests.cast import RIGHT, bare, records

RECORD = {
    "id": 7,
    "text": "\u3000青禾收购蓝湾，\r\n蓝湾位于😀厦门。 ",
    "meta": {"来源": "报纸", "page": 3},
    "entities": [
        {"start": 1, "end": 3, "label": "ORG", "attributes": {"否定": "是"}},
        {"start": 1, "end": 2, "label": "姓"},
        {"start": 15, "end": 17, "label": "LOC"},
    ],
    "relations": [{"head": 2, "tail": 0, "label": "位于"}],
}


def test_an_export_imported_again_is_identical(solo):
    result = solo.upload(
        [RECORD, *records(40, entities=RIGHT), {"text": "无"}, {"text": "无"}], use="annotations"
    )["result"]
    assert (result["added"], result["accepted"], result["labels_created"]) == (43, 41, ["姓", "位于"])
    solo.work([])
    first = solo.export()
    assert {name: first[0][name] for name in RECORD} == RECORD | {
        "entities": [e | {"source": "import"} for e in RECORD["entities"]]
    }
    assert {record["split"] for record in first} == {"pool", "dev"}
    solo.project = Project.objects.get(pk=solo.post("/projects/", {"name": "again"})["id"])
    solo.upload(first, use="annotations")
    assert solo.export() == first


def test_a_bad_line_imports_nothing(solo):
    bad = {"text": "故障码 E05。", "entities": [{"start": 5, "end": 9, "label": "CODE"}]}
    job = solo.upload([RECORD, bad])
    assert (job["state"], job["error"]["causes"][0]["line"]) == ("failed", 2)
    assert "8 characters" in job["error"]["causes"][0]["message"]
    assert (Document.objects.count(), len(solo.get("labels/")["results"])) == (0, 2)


def test_an_import_that_breaks_off_shows_nothing_and_is_cleared(solo, monkeypatch):
    write = Writer.write

    def write_then_cancel(self, entries):
        write(self, entries)
        assert solo.get("documents/")["results"] == solo.export("all") == []
        assert solo.next() is None
        Job.objects.update(state="cancelled")

    monkeypatch.setattr(Writer, "write", write_then_cancel)
    assert solo.upload([RECORD])["state"] == "cancelled"
    assert (Document.objects.count(), solo.export("all"), len(solo.get("labels/")["results"])) == (1, [], 2)
    clear_abandoned_imports()
    assert Document.objects.count() == 0


def test_importing_again_adds_only_what_is_new(solo):
    solo.upload(records(1))
    result = solo.upload(records(2))["result"]
    assert (result["added"], result["skipped"]) == (1, 1)
    assert solo.upload([{"id": "n-0", "text": "回到兰州"}])["error"]["causes"][0]["code"] == "id_conflict"
    assert [record["text"] for record in solo.export("all")] == [record["text"] for record in records(2)]


def test_imported_suggestions_count_for_nothing_until_submitted(solo):
    solo.upload(records(1, entities=RIGHT))
    assert (solo.export(), solo.export("all")[0]["entities"]) == ([], [])
    task = solo.next()
    assert bare(task["entities"]) == RIGHT
    solo.submit(task, [RIGHT[0], {"start": 2, "end": 4, "label": "LOC", "source": "model"}])
    (record,) = solo.export()
    assert ([entity["source"] for entity in record["entities"]], record["review"]) == (
        ["import", "person"],
        "none",
    )


def test_older_work_is_unknown_for_a_new_label(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    solo.post("labels/", {"name": "PER"})
    assert solo.export()[0]["unknown_labels"] == ["PER"]


def test_search_finds_two_characters_and_takes_wildcards_as_text(solo):
    solo.upload("去北京\n涨了5%\n去南京", "texts.txt")
    assert [[r["text"] for r in solo.get(f"documents/?q={q}")["results"]] for q in ("北京", "%25")] == [
        ["去北京"],
        ["涨了5%"],
    ]


def test_the_commands(db, tmp_path):
    (tmp_path / "in.bmes").write_text("李 B-PER\n雷 E-PER\n", encoding="utf-8")
    call_command("import", "新项目", tmp_path / "in.bmes", "--as", "annotations")
    call_command("export", "新项目", "--out", tmp_path / "out")
    assert bare(json.loads((tmp_path / "out").read_bytes())["entities"]) == [
        {"start": 0, "end": 2, "label": "PER"}
    ]
    with pytest.raises(CommandError, match="Line 1"):
        call_command("import", "新项目", tmp_path / "in.bmes", "--format", "jsonl")


def test_a_selection_counts_what_is_not_accepted(solo):
    solo.upload([*records(1, entities=RIGHT), {"text": "无"}, {"text": "也无"}], use="annotations")
    ids = [f"ids={pk}" for pk in solo.project.documents.order_by("pk").values_list("pk", flat=True)]
    response = solo.client.get(f"/api/v1/projects/{solo.project.pk}/export/?{'&'.join(ids)}")
    assert [note["count"] for note in json.loads(response["X-Left-Out"])] == [2]
    page = solo.client.get(f"{reverse('export', args=[solo.project.pk])}?{ids[1]}")
    assert ("1, of which 0 are accepted" in page.text, page.context["form"]["scope"].value()) == (True, "all")


def test_a_selected_passage_brings_its_whole_document(solo):
    text = "青禾位于合肥，一直没有搬过家。蓝湾位于厦门，明年也不打算搬走。"
    solo.upload(
        [{"text": text, "entities": RIGHT}, *records(1, entities=RIGHT)], use="annotations", passages=20
    )
    assert [json.loads(line)["text"] for line in solo.get("export/?q=明年").splitlines()] == [text]
