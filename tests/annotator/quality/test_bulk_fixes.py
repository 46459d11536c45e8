import random

from extraction.quality.suspects import EntityIndex, reading
from extraction.spans import Span
from tests.cast import RIGHT, bare, records

NEGATION = {"name": "否定", "choices": ["是", "否"], "default": "否"}


def fix(person, wording, label, start):
    places = [{"document": document.pk, "start": start} for document in person.project.documents.all()]
    return person.post("quality/fixes/", {"wording": wording, "label": label, "places": places})["id"]


def test_a_fix_keeps_the_values_that_both_labels_have_and_fills_in_defaults(solo):
    for name in ("机构", "公司"):
        solo.post("labels/", {"name": name, "attributes": [NEGATION]})
    negated = {"start": 0, "end": 2, "label": "机构", "attributes": {"否定": "是"}}
    solo.upload(
        [records(2)[0] | {"entities": [negated]}, records(2)[1] | {"entities": []}], use="annotations"
    )
    fix(solo, "青禾", "公司", 0)
    assert [record["entities"][0]["attributes"] for record in solo.export()] == [
        {"否定": "是"},
        {"否定": "否"},
    ]


def test_the_first_of_two_fixes_in_a_sentence_can_be_undone(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    first, _second = fix(solo, "青禾", "LOC", 0), fix(solo, "合肥", "", 4)
    assert solo.post(f"quality/fixes/{first}/undo/")["restored"] == 1
    assert bare(solo.export()[0]["entities"]) == RIGHT[:1]


def test_an_undo_that_a_later_fix_stands_in_the_way_of_changes_nothing(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    first, second = fix(solo, "青禾", "LOC", 0), fix(solo, "青禾", "", 0)
    assert solo.post(f"quality/fixes/{first}/undo/", status=409)["code"] == "changed_since"
    assert not any(each["undone"] for each in solo.get("quality/fixes/")["results"])
    solo.post(f"quality/fixes/{second}/undo/"), solo.post(f"quality/fixes/{first}/undo/")
    assert bare(solo.export()[0]["entities"]) == RIGHT


def test_alone_a_fix_can_be_taken_back_in_the_editor(solo):
    solo.upload(records(1))
    (task,) = solo.work()
    fix(solo, "青禾", "LOC", 0)
    solo.submit(task)
    assert bare(solo.export()[0]["entities"]) == RIGHT


def test_the_index_of_entities_agrees_with_a_look_at_each():
    rng = random.Random(0)
    for _case in range(300):
        spans = [
            Span(at := rng.randrange(12), at + rng.randint(1, 5), "A") for _span in range(rng.randrange(5))
        ]
        place, index = Span(at := rng.randrange(12), at + rng.randint(1, 4), "A"), EntityIndex(spans)
        touching = sorted(span for span in spans if span.overlaps(place))
        inside = all(place.start <= span.start and span.end <= place.end for span in touching)
        expected = "label" if place in spans else inside and ("cut" if touching else "left_out")
        how = reading("文" * 20, index, place.start, place.end)
        assert (sorted(index.touching(place.start, place.end)), bool(how) and how[0]) == (touching, expected)
