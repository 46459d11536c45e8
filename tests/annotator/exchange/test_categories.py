"""Categories, kinds of attribute, renamed labels and machine work, through imports, exports and snapshots."""

import io
import json
from zipfile import ZipFile

from annotator.corpus.models import Annotation, Document
from tests.annotator.exchange.test_snapshots import file_of, freeze
from tests.annotator.helpers import change_label, page, press
from tests.cast import RIGHT, records, run_queued_jobs


def test_a_column_becomes_a_group_of_categories_and_says_nothing_of_entities(solo):
    table = "text,类型,主题\n青禾在合肥开会,入院,甲\n蓝湾在厦门开会,出院、随访,乙\n"
    result = solo.upload(table, "a.csv", use="annotations", category_column="类型")["result"]
    assert (result["labels_created"], result["categories"]) == (["入院", "出院", "随访"], 3)
    made = solo.project.labels.filter(kind="category").values_list("group", "multiple")
    assert set(made) == {("类型", True)}
    solo.upload(records(1, entities=RIGHT), use="annotations")
    assert [(r["categories"], r["unknown_labels"]) for r in solo.export()] == [
        (["入院"], ["LOC", "ORG"]),
        (["出院", "随访"], ["LOC", "ORG"]),
        ([], ["入院", "出院", "随访"]),
    ]
    card = solo.get(f"snapshots/{freeze(solo)}/")["card"]
    assert (card["categories"], card["labels"][-1]["count"]) == (3, 1)
    solo.upload([{"text": "远岫在苏州开会", "categories": ["入院", "转科"]}])
    task = solo.next()
    assert task["categories"] == task["suggested_categories"] == ["入院", "转科"]
    draft = {name: task[name] for name in ("entities", "relations", "categories", "version")}
    solo.call("put", f"/tasks/{task['id']}/draft/", draft | {"suggested_categories": ["转科"]})
    assert solo.next()["draft"]["suggested_categories"] == ["转科"]
    assert solo.project.labels.get(name="转科").group == "类型"


def test_prose_under_categories_stays_metadata(solo):
    prose = "很长的说明" * 21
    result = solo.upload(f"text,categories\n青禾在合肥,入院\n蓝湾在厦门,{prose}\n", "a.csv")["result"]
    assert (result["labels_created"], [note["count"] for note in result["notes"]]) == (["入院"], [1])
    solo.upload([{"text": "远岫在苏州", "categories": [prose]}])
    assert [record["meta"]["categories"] for record in solo.export("all")] == ["入院", prose, [prose]]


def test_machine_work_keeps_its_labeller_through_an_import(solo):
    states = [{"review": "machine", "model": 3}, {"review": "machine", "model": "llm"}, {"model": "A4"}]
    rows = [row | state for row, state in zip(records(3, entities=RIGHT, split="pool"), states, strict=True)]
    solo.upload(rows, use="annotations")
    assert [(record.get("model"), record["meta"]) for record in solo.export("all")] == [
        (3, {}),
        ("llm", {}),
        (None, {"model": "A4"}),
    ]
    task = solo.post(f"documents/{Document.objects.earliest('id').pk}/open/")
    solo.submit(task, RIGHT[:1])
    assert "model:3" in page(solo, "documents/?label=ORG")


def test_an_attribute_with_many_values_is_a_text(solo):
    def entity(number):
        return RIGHT[0] | {"attributes": {"日期": f"2024-01-{number}", "否定": "是", "ICD编码": "I10"}}

    solo.upload([record | {"entities": [entity(n)]} for n, record in enumerate(records(25))])
    found = solo.project.labels.get(name="ORG").attributes
    assert [(each["kind"], each["choices"]) for each in found] == [
        ("text", []),
        ("choice", ["是"]),
        ("code", []),
    ]


def test_a_renamed_label_does_not_come_back_and_changes_no_snapshot(solo):
    rows = records(3, entities=RIGHT, categories=["新闻"])
    solo.upload(rows[:2], use="annotations")
    freeze(solo)
    change_label(solo, "ORG", {"name": "机构"})
    change_label(solo, "新闻", {"name": "消息"})
    assert solo.upload(rows, use="annotations")["result"]["labels_created"] == []
    changes = solo.get(f"snapshots/1/compare/{freeze(solo)}/")
    assert (changes["changed"]["count"], changes["added"]["count"]) == (0, 1)
    assert changes["labels"] == [{"name": name, "before": 2, "after": 3} for name in ("机构", "LOC", "消息")]


def test_records_come_as_json_and_machine_work_can_be_left_out(solo):
    first, second = records(2, entities=RIGHT)
    solo.post("imports/?as=annotations", [first], status=202)
    solo.post("imports/", {"records": [second], "as": "annotations"}, status=202)
    run_queued_jobs()
    assert "a machine labelled" not in page(solo, "export/")
    solo.project.documents.filter(key=second["id"]).update(review=Document.Review.MACHINE)
    Annotation.objects.filter(document__key=second["id"]).update(
        purpose=Annotation.BY_MACHINE, author_name="model:3"
    )
    (record,) = map(json.loads, solo.get("export/?machine=false&entity_text=true").splitlines())
    assert (record["id"], [e["text"] for e in record["entities"]]) == (first["id"], ["青禾", "合肥"])
    assert (
        "1 are by model version 3"
        in ZipFile(io.BytesIO(file_of(solo, freeze(solo)))).read("README.md").decode()
    )
    press(solo, "snapshots/", people_only="on")
    run_queued_jobs()
    assert solo.get("snapshots/2/")["card"]["review"] == {"imported": 1}
    assert "has been imported" in page(solo, "import/preview/1/")
