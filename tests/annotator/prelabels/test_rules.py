from django.core.files.uploadedfile import SimpleUploadedFile

from annotator.projects.labels import retire_label
from tests.annotator.helpers import press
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
