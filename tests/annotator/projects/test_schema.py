"""Labels as a table, a file and a template; attributes of each kind; and codes."""

import json
import re
from html import unescape

import pytest
from django.core.files.uploadedfile import SimpleUploadedFile
from django.utils import translation

from annotator.prelabels.codes import fill_codes
from annotator.projects import schema
from annotator.projects.labels import label_set
from annotator.projects.models import Project
from extraction.spans import Answer, Span
from tests.annotator.helpers import page, press, submit

CODES = "序号,疾病编码,疾病名称,别名\n1,I10,原发性高血压,高血压病\n2,E11,2型糖尿病,\n3,I15,继发性高血压,\n"


@pytest.mark.parametrize("language", ["en", "zh-hans"])
def test_each_template_goes_through_a_file_into_another_project_unchanged(solo, language):
    for name in schema.TEMPLATES:
        first, second = (Project.objects.create(name=name + end, mode="solo") for end in "12")
        with translation.override(language):
            schema.load(first, schema.template(name), None)
        solo.project, written = second, schema.dump(first)
        file = SimpleUploadedFile("schema.json", json.dumps(written, ensure_ascii=False).encode("utf-8-sig"))
        press(solo, "labels/schema/", file=file)
        assert solo.get("schema/") == written == solo.call("put", "schema/", written)
        assert len(written["labels"]) >= 4


def test_a_bad_schema_changes_nothing_and_a_good_one_deletes_nothing(solo):
    before = solo.get("schema/")
    good = {"name": "PER", "key": "1"}
    for bad in ({"name": "in", "kind": "relation", "heads": ["?"]}, {"kind": "entity"}, good):
        solo.call("put", "schema/", {"labels": [good, bad]}, status=400)
        assert solo.get("schema/") == before
    labels = solo.call("put", "schema/", {"labels": [good]})["labels"]
    assert [(label["name"], label["key"]) for label in labels] == [("ORG", "1"), ("LOC", "2"), ("PER", "3")]


def test_the_table_swaps_names_and_keys_and_saves_only_what_was_changed(solo):
    org, loc = solo.project.labels.order_by("id").values_list("pk", flat=True)
    shown = page(solo, "labels/")
    fields = {name: unescape(value) for name, value in re.findall(r'name="(\w+-\d+)" value="([^"]*)"', shown)}
    solo.call("patch", f"labels/{org}/", {"description": "a colleague's"})
    refused = press(solo, "labels/", **fields | {f"name-{org}": "机构", f"key-{org}": "2"})
    assert ("belongs to the label LOC" in refused, 'value="机构"' in refused) == (True, True)
    press(
        solo,
        "labels/",
        **fields | {f"name-{org}": "LOC", f"key-{org}": "2", f"name-{loc}": "ORG", f"key-{loc}": "1"},
    )
    first, second = solo.get("labels/")["results"]
    assert (first["name"], first["key"], first["description"], second["name"]) == (
        "LOC",
        "2",
        "a colleague's",
        "ORG",
    )
    for name in ("地点", "地名"):
        solo.call("patch", f"labels/{org}/", {"name": name})
    solo.project.refresh_from_db()
    assert [label_set(solo.project).current_name("entity", name) for name in ("地点", "ORG")] == [
        "地名",
        "ORG",
    ]


def test_one_attribute_serves_several_labels_and_can_be_required(solo):
    solo.upload([{"text": "青禾于三月成立"}])
    press(solo, "attribute/", name="日期", kind="text", labels=["ORG", "LOC"], required="on")
    assert page(solo, "labels/").count(">日期<") == 1
    task, entity = solo.next(), {"start": 0, "end": 2, "label": "LOC"}
    assert solo.submit(task, [entity], status=400)["code"] == "attribute_required"
    submit(solo, task, [entity | {"attributes": {"日期": "2026-03"}}])
    path = f"attribute/?label={solo.project.labels.get(name='ORG').pk}&name=日期"
    press(solo, path, kind="text", labels=["ORG"], key="d")
    assert [[each["key"] for each in label["attributes"]] for label in solo.get("schema/")["labels"]] == [
        ["d"],
        [],
    ]
    press(solo, path, remove="")
    assert solo.export()[0]["entities"][0]["attributes"] == {"日期": "2026-03"}


def test_codes_are_found_by_typing_and_ranked_before_any(solo):
    solo.call("patch", "", {"settings": {"dev_size": 0}})
    solo.post("attributes/", {"name": "ICD", "kind": "code", "labels": ["ORG"]})
    file = SimpleUploadedFile("icd.csv", CODES.encode("gb18030"))
    assert (
        solo.post("codes/", {"attribute": "ICD", "file": file, "encoding": "gbk"}, format="multipart")["size"]
        == 3
    )
    solo.upload([{"text": "高血压十年"}, {"text": "高血压，糖尿病"}])
    task = solo.next()

    def offered(query):
        rows = solo.get(f"/tasks/{task['id']}/codes/?label=ORG&attribute=ICD&{query}")["results"]
        return [(row["code"], row["source"]) for row in rows]

    for typed in ("e1", "糖尿", "tnb", "tang'niao", "Ｅ11"):
        assert offered(f"q={typed}") == [("E11", "typed")]
    assert offered("mention=高血压") == [("I10", "similar"), ("I15", "similar")]
    entity = {"start": 0, "end": 3, "label": "ORG"}
    assert solo.submit(task, [entity | {"attributes": {"ICD": "X"}}], status=400)["code"] == "unknown_code"
    task = submit(solo, task, [entity | {"attributes": {"ICD": "I15"}}])["next"]
    assert offered("mention=高血压") == [("I15", "accepted"), ("I10", "similar")]
    solo.project.refresh_from_db()
    spans = [Span(0, 3, "ORG"), Span(4, 9, "ORG"), Span(9, 11, "ORG")]
    (found,) = fill_codes(solo.project, ["高血压，2型糖尿病感冒"], [Answer(spans)])
    assert [span.attributes for span in found.entities] == [{"ICD": "I15"}, {"ICD": "E11"}, {}]
