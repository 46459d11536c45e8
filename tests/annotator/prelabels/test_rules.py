import json

from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.prelabels.matcher import matcher_for
from annotator.prelabels.rules import share_wording
from annotator.projects.label_changes import retire_label
from tests.annotator.helpers import NEGATED, change_label, press
from tests.cast import RIGHT, bare, records


def test_a_change_shows_in_the_very_next_task(solo):
    solo.upload(records(3))
    assert solo.next()["entities"] == []
    file = SimpleUploadedFile("地名.txt", "合肥\t12\r\n苏州市\t3\r\n乌鲁木齐\t1".encode("gbk"))
    rule = solo.post("dictionaries/", {"file": file, "label": "LOC"}, format="multipart", status=201)
    task = solo.next()
    assert (rule["size"], bare(task["entities"]), task["entities"][0]["source"]) == (3, RIGHT[1:], "rules")
    solo.post("rules/", {"kind": "stop", "terms": ["合肥"]})
    assert solo.submit(task)["next"]["entities"] == []


def test_a_rule_can_be_tried_without_saving_it(solo):
    solo.upload(records(3))
    trial = solo.post(
        "rules/try/", {"label": "ORG", "pattern": "[01]", "context": {"require_before": ["第"]}}
    )
    assert (trial["hits"], trial["texts"], solo.get("rules/")["results"]) == (2, 3, [])
    assert solo.post("rules/try/", {"label": "ORG", "pattern": "("}, status=400)["field"] == "pattern"


def test_each_rule_shows_its_hits_and_how_often_they_were_kept(solo):
    solo.upload(records(4))
    solo.post("rules/", {"kind": "dictionary", "label": "LOC", "terms": ["合肥"]})
    solo.work(RIGHT, limit=2)
    solo.work([], limit=1)
    (rule,) = solo.get("rules/")["results"]
    assert (rule["hits"], rule["offered"], rule["kept"]) == (4, 3, 2)


def test_a_lists_title_and_total_are_left_out_and_named(solo):
    def file():
        return SimpleUploadedFile("地名.csv", "地名表\n合肥,12\n苏州,3\n合计,15".encode())

    rule = solo.post("dictionaries/", {"file": file(), "label": "LOC"}, format="multipart")
    assert (rule["size"], rule["left_out"]) == (2, ["地名表", "合计"])
    assert "地名表, 合计" in press(solo, "rules/new/dictionary/", file=file(), label="LOC")


def test_a_file_adds_to_the_typed_and_saved_terms_unless_it_is_to_replace_them(solo):
    def save(path, content, **fields):
        press(solo, path, file=SimpleUploadedFile("a.csv", content.encode()), label="LOC", **fields)
        return solo.project.rules.get().body.split()

    assert save("rules/new/dictionary/", "省,市\n安徽,合肥", terms="苏州", column="市", header_row=1) == [
        "苏州",
        "合肥",
    ]
    path = f"rules/{solo.project.rules.get().pk}/"
    assert save(path, "厦门", terms="苏州\n合肥") == ["苏州", "合肥", "厦门"]
    assert save(path, "南京", terms="苏州\n合肥\n厦门\n北京", replace="on") == ["北京", "南京"]


def test_a_trial_reads_a_long_text_to_its_end(solo):
    solo.upload([{"text": "很长。" * 1000 + "合肥"}])
    assert solo.post("rules/try/", {"label": "LOC", "pattern": "合肥"})["hits"] == 1


def test_a_deleted_labels_rules_are_not_listed(solo):
    solo.post("rules/", {"label": "LOC", "pattern": "合肥"})
    retire_label(solo.project.labels.get(name="LOC"))
    assert solo.get("rules/")["results"] == []


def test_cues_and_a_dictionarys_codes_suggest_attributes_for_entities_of_any_source(solo):
    assert (
        solo.post("rules/", {"kind": "attribute", "terms": ["无"], "sets": {"否定": "是"}}, status=400)[
            "field"
        ]
        == "sets"
    )
    change_label(solo, "LOC", {"attributes": [NEGATED, {"name": "ICD", "kind": "code"}]})
    solo.upload([{"text": "无发热、咳嗽", "entities": [{"start": 4, "end": 6, "label": "LOC"}]}])
    file = SimpleUploadedFile("a.csv", "名称,编码\n发热,R50.9".encode())
    solo.post("dictionaries/", {"file": file, "label": "LOC"}, format="multipart", status=201)
    rule = {"sets": json.dumps({"否定": "是"}), "terms": "否认\n无", "enabled": "on"}
    assert "1 hits" in press(solo, "rules/new/attribute/", **rule, **{"try": "1"})
    assert "否定 = 是" in press(solo, "rules/new/attribute/", **rule)
    assert {
        e["start"]: (e["attributes"], e["attribute_confidence"]["否定"]) for e in solo.next()["entities"]
    } == {
        1: ({"否定": "是", "ICD": "R50.9"}, 0.9),
        4: ({"否定": "是"}, 0.9),
    }


def test_the_latest_word_of_annotators_on_a_wording_wins(solo):
    solo.post("rules/", {"kind": "dictionary", "label": "LOC", "terms": ["华盛顿", "华盛"]})
    seen = []
    for label in ("ORG", "", "LOC"):
        share_wording(solo.project, "华盛顿", label)
        solo.project.refresh_from_db()
        seen += [(span.end, span.label) for span in matcher_for(solo.project).find("华盛顿")]
    assert seen == [(3, "ORG"), (2, "LOC"), (3, "LOC")]
    assert solo.project.rules.filter(shared=True).count() == 1
