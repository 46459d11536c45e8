"""Categories, suggested attributes and codes in the editor; and a document that a lead opens from a list."""

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from tests.annotator import helpers
from tests.browser.gestures import expect_tags, glance, keys, mark, spans, submit
from tests.cast import RIGHT, records


def test_with_only_categories_one_key_picks_and_submits(solo, editor):
    for label in solo.get("labels/")["results"]:
        solo.call("delete", f"labels/{label['id']}/")
    for name in ("好评", "差评"):
        solo.post("labels/", {"name": name, "kind": "category", "group": "情感", "required": True})
    page = editor(solo, "很好用", "太慢了", "还行")
    glance(page)
    keys(page, "Enter")
    expect(page.locator(".footer p")).to_have_text("Choose a category for 情感.")
    keys(page, "1", "1")  # the second comes too soon to be meant for the next text
    expect(page.locator(".words")).to_have_text("太慢了")
    glance(page)
    page.get_by_role("button", name="差评").dblclick()
    expect(page.locator(".words")).to_have_text("还行")
    assert [record["categories"] for record in solo.export()] == [["好评"], ["差评"]]


def test_a_category_keeps_its_key_in_a_dispute(team, editor):
    for name in ("好评", "差评", "中评"):
        team.lead.post("labels/", {"name": name, "kind": "category", "group": "情感"})
    helpers.make(team, 1, "pilot")
    for person, category in ((team.a, "好评"), (team.b, "差评")):
        helpers.submit(person, person.next(), categories=[category])
    page = editor(team.lead)
    expect(page.locator(".dispute kbd")).to_have_text(["3", "4", "0"])
    keys(page, "4")
    expect(page.get_by_text("1 of 1 settled")).to_be_visible()
    submit(page)
    assert team.lead.export()[0]["categories"] == ["差评"]


def test_a_lead_corrects_a_document_from_its_address_and_undoes_that(solo, editor):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    page = editor(solo)
    page.goto(f"{page.url}?document={solo.project.documents.get().pk}")
    expect(page.locator("h1")).to_have_text("Correction")
    mark(page, 7, 10, "2")
    expect(page.locator("[data-state=unsent]")).to_be_visible()
    assert len(solo.export()[0]["entities"]) == 2
    submit(page)
    expect(page.get_by_text("Your correction is saved")).to_be_visible()
    assert spans(solo.export()[0])[2] == (7, 10, "LOC")
    page.reload()
    page.get_by_role("button", name="Undo the last correction").click()
    expect_tags(page, "青禾: ORG", "合肥: LOC")
    assert len(solo.export()[0]["entities"]) == 2


def test_a_word_files_table_is_drawn_in_cells_over_the_same_offsets(solo, editor):
    text = "合同\n名称\t地点\n青禾\t合肥\n完"
    layout = [{"kind": "heading", "start": 0, "end": 2, "level": 1}]
    layout += [{"kind": "row", "start": start, "end": start + 5} for start in (3, 9)]
    page = editor(solo, {"text": text, "meta": {"layout": layout}})
    cells = [cell.bounding_box() for cell in page.locator(".table-row .block").all()]
    assert (cells[1]["x"], cells[1]["y"]) == (cells[3]["x"], cells[0]["y"])
    mark(page, 12, 14, "2")
    expect_tags(page, "合肥: LOC")
    submit(page)
    assert spans(solo.export()[0]) == [(12, 14, "LOC")]


def test_a_cue_suggests_a_value_for_a_new_entity_and_a_code_is_picked_by_pinyin(solo, editor):
    negation = {"name": "否定", "choices": ["否", "是"], "default": "否"}
    for attribute in (negation, {"name": "ICD", "kind": "code", "key": "c", "required": True}):
        solo.post("attributes/", attribute | {"labels": ["ORG"]})
    file = SimpleUploadedFile("icd.csv", "I10,原发性高血压\nE11,2型糖尿病\n".encode())
    solo.post("codes/", {"attribute": "ICD", "file": file}, format="multipart")
    solo.post("rules/", {"kind": "attribute", "terms": ["否认"], "sets": {"否定": "是"}})
    page = editor(solo, "否认高血压、消渴")
    mark(page, 2, 5, "1")
    expect_tags(page, "高血压: ORG 否定:是?")
    keys(page, "c", "Enter")
    expect_tags(page, "高血压: ORG 否定:是 ICD:I10")
    mark(page, 6, 8, "1")
    expect_tags(page, "高血压: ORG 否定:是 ICD:I10", "消渴: ORG 否定:是?")
    keys(page, "Enter")
    expect(page.locator(".footer p")).to_have_text("“消渴” needs a value for ICD.")
    keys(page, "c")
    page.get_by_role("combobox", name="Name, code or pinyin").fill("tnb")
    keys(page, "Enter")
    expect(page.get_by_role("button", name="E11 2型糖尿病")).to_be_visible()
    submit(page)
    assert [entity["attributes"] for entity in solo.export()[0]["entities"]] == [
        {"否定": "是", "ICD": "I10"},
        {"否定": "是", "ICD": "E11"},
    ]
