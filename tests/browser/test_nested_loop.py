"""Nested entities and relations, from the editor through a retrain and back."""

import json

from playwright.sync_api import expect

from tests.browser.gestures import drag, keys, mark, middle, spot, submit
from tests.cast import bare, run_queued_jobs

CITIES = ["合肥", "苏州", "成都", "厦门", "西安", "宁波", "长沙", "青岛"]
ENTITIES = [
    {"start": 0, "end": 2, "label": "LOC"},
    {"start": 0, "end": 4, "label": "ORG"},
    {"start": 6, "end": 8, "label": "LOC"},
]
RELATIONS = [{"head": 1, "tail": 2, "label": "迁往"}]


def test_annotate_retrain_suggest_and_export(solo, editor, settings, tiny_encoder):
    settings.ENCODER = str(tiny_encoder)
    first, last, *others = [f"{one}银行迁往{other}" for one in CITIES for other in CITIES if one != other]
    solo.upload(
        [{"text": text, "entities": ENTITIES, "relations": RELATIONS} for text in others], use="annotations"
    )
    page = editor(solo, first)
    mark(page, 0, 4, "1"), mark(page, 0, 2, "2"), mark(page, 6, 8, "2")
    drag(page, middle(page.locator(".tag", has_text="ORG")), spot(page, 7, "left"))
    expect(page.locator(".relation")).to_have_text("迁往")
    submit(page)

    solo.upload(last, "more.txt")
    rates = {"encoder_rate": 1e-3, "head_rate": 1e-2}  # for an encoder that starts from nothing
    solo.post("recipes/", {"name": "tiny", "options": rates, "chosen": True})
    solo.call("patch", "", {"settings": {"feedback_random": 0}})
    page.get_by_role("navigation").get_by_role("link", name="Models").click()
    page.get_by_role("button", name="Retrain").click()
    expect(page.get_by_text("Queued")).to_be_visible()
    run_queued_jobs()
    page.get_by_role("link", name="Version 1").click()
    expect(
        page.get_by_text("GlobalPointer, because entities nest. A pointer network for the relations.")
    ).to_be_visible()

    page.get_by_role("navigation").get_by_role("link", name="Annotate").click()
    expect(page.locator("[data-entity] .tag")).to_have_count(3)
    expect(page.locator(".relation")).to_have_text("迁往 · suggestion")
    keys(page, "Enter")
    page.locator("#editor .empty").wait_for()
    with page.expect_download() as download:
        page.evaluate("url => location.assign(url)", f"/api/v1/projects/{solo.project.pk}/export/")
    *_others, by_hand, suggested = map(json.loads, download.value.path().read_bytes().splitlines())
    for record, source in ((by_hand, "person"), (suggested, "model")):
        assert (bare(record["entities"]), record["relations"]) == (ENTITIES, RELATIONS)
        assert {entity["source"] for entity in record["entities"]} == {source}
