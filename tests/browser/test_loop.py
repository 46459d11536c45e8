"""The whole loop through the pages, with a real server, real workers and a tiny encoder."""

import json
import re
from collections import Counter

import pytest
from playwright.sync_api import expect

from extraction.demo import demo_examples
from extraction.formats import jsonl
from extraction.spans import Example
from tests.browser.gestures import select, set_password, submit
from tools.live import serving

EXAMPLES = demo_examples()
TRUTH = {example.text: example.entities for example in EXAMPLES}
LABELS = ["机构", "人物", "地点", "职位", "日期", "金额"]


@pytest.fixture
def site(tmp_path, tiny_encoder):
    with serving(tmp_path / "home", {"QUANDIAN_ENCODER": str(tiny_encoder)}) as site:
        yield site
    assert "Traceback" not in site.log.read_text()


def go(page, section):
    page.get_by_role("navigation").get_by_role("link", name=section).click()


def press(page, name):
    page.get_by_role("button", name=name, exact=True).click()


def upload(page, examples, choice):
    go(page, "Documents")
    page.get_by_role("link", name="Import texts").click()
    content = b"".join(jsonl.write(examples, Counter()))
    page.get_by_label("File", exact=True).set_input_files(
        {"name": "news.jsonl", "mimeType": "text/plain", "buffer": content}
    )
    press(page, "Preview")
    page.get_by_role("button", name="Import", exact=True).wait_for()
    if page.get_by_label(choice).count():  # offered only for a file with labels
        page.get_by_label(choice).check()
    press(page, "Import")
    expect(page.get_by_text("Documents added")).to_be_visible()


def relabel(page, careless):
    own = page.locator(".entity[data-entity]")  # not what a rework's hint proposes
    for _ in range(own.count()):
        own.locator("button").last.click()
        page.keyboard.press("Delete")
    expect(own).to_have_count(0)
    for span in TRUTH[page.locator(".words").text_content()][: -1 if careless else None]:
        select(page, span.start, span.end)
        page.keyboard.press(str(LABELS.index(span.label) + 1))


def work(page, *, careless=False, only=None):
    """Label every task from scratch: rightly, or leaving the last entity out. Returns their purposes."""
    go(page, "Annotate")
    done = Counter()
    while True:
        page.locator(".editor, #editor .empty").wait_for()
        editor = page.locator(".editor")
        if not editor.count() or only not in (None, purpose := editor.get_attribute("data-purpose")):
            return done
        if purpose == "adjudicate":  # the careless left an entity out, so take it
            page.locator(".dispute.current button", has_text=" · ").click()
        else:
            relabel(page, careless)
        submit(page)
        done[purpose] += 1


def set_up_project(site, new_page):
    admin = new_page()
    set_password(admin, re.search(r"http\S+/setup/\S+", site.log.read_text())[0], "boss")
    admin.get_by_role("link", name="New project").click()
    admin.get_by_label("Name").fill("新闻")
    admin.get_by_label("Labels").fill("，".join(LABELS))
    admin.get_by_label("Team:").check()
    press(admin, "Make the project")
    go(admin, "Settings")
    admin.get_by_role("link", name="Project", exact=True).click()
    for group in ("Pilots", "Checking a batch", "Feedback"):
        admin.locator("summary", has_text=group).click()
    admin.get_by_label("Regular batches need a passed pilot").uncheck()
    for name, value in (("spot_check_min", 4), ("feedback_doubtful", 4), ("feedback_random", 2)):
        admin.locator(f"[name={name}]").fill(str(value))
    press(admin, "Save")
    admin.get_by_role("link", name="Members").click()
    pages = [admin]
    for name, role in (("lead", "lead"), ("ann", "annotator"), ("bo", "annotator")):
        admin.get_by_label("User name").fill(name)
        admin.locator("#id_role").select_option(role)
        press(admin, "Add members")
        expect(admin.locator("main")).to_contain_text(f"Send {name}")
        pages.append(new_page())
        set_password(pages[-1], admin.locator(".secret").text_content())
        pages[-1].get_by_role("link", name="新闻").click()
    return pages


def expect_batch(lead, name, state):
    go(lead, "Batches")
    lead.get_by_role("link", name=name, exact=True).click()
    expect(lead.locator("h1")).to_contain_text(state)


def retrain(admin, version):
    go(admin, "Models")
    press(admin, "Retrain")
    expect(admin.get_by_text(f"Version {version} learned from")).to_be_visible(timeout=300_000)
    expect(admin.locator(".charts canvas")).to_have_count(3)
    if admin.get_by_text("It scored worse on dev").count():  # six random documents more can make it so
        admin.get_by_role("link", name=f"Version {version}", exact=True).click()
        press(admin, "Make it serve")
    expect(admin.get_by_role("link", name="See the batch")).to_be_visible(timeout=120_000)


def test_the_whole_loop(site, new_page):
    admin, lead, ann, bo = set_up_project(site, new_page)
    upload(lead, EXAMPLES[:100], "Trust them")
    upload(lead, [Example(example.text, labelled=False) for example in EXAMPLES[100:]], "Show them")

    go(lead, "Rules")
    lead.get_by_role("link", name="New dictionary").click()
    lead.get_by_label("Label", exact=True).select_option("机构")
    names = {e.text[span.start : span.end] for e in EXAMPLES for span in e.entities if span.label == "机构"}
    lead.get_by_label("Or type the terms").fill("\n".join(names))
    press(lead, "Try it on the texts")
    expect(lead.locator("#trial mark")).to_have_count(20)
    press(lead, "Save")

    go(lead, "Batches")
    lead.get_by_label("Documents").fill("12")
    press(lead, "Make a batch")
    assert work(ann, careless=True) == {"label": 12}
    assert work(bo, careless=True) == {"label": 2}
    assert work(lead, only="check") == {"check": 4}
    expect_batch(lead, "Batch 1", "Returned")
    expect(lead.get_by_text("Entities corrected in them: 4 of")).to_be_visible()
    assert work(ann) == {"rework": 8}
    second_round = work(bo) + work(lead)
    # What was reworked no longer agrees with the careless second opinions of the first round.
    assert second_round.pop("adjudicate", 0) <= 2
    assert second_round == {"label": 2, "check": 4}
    expect_batch(lead, "Batch 1", "Accepted")

    retrain(admin, 1)
    assert work(ann) == {"label": 6}
    work(bo), work(lead)
    expect_batch(lead, "Batch 2", "Accepted")
    retrain(admin, 2)
    api = site.api("lead")
    counts = [version["counts"] for version in api.get("projects/1/models/")["results"]]
    assert [count["documents"] + count["dev_documents"] + count["near_dev"] for count in counts] == [112, 118]
    assert api.post("projects/1/predict/", {"texts": [EXAMPLES[0].text]})["model"] == 2

    go(lead, "Documents")
    lead.get_by_text("Export").click()
    with lead.expect_download() as download:
        lead.get_by_role("link", name="Accepted work").click()
    exported = [json.loads(line) for line in download.value.path().read_bytes().splitlines()]
    assert len(exported) == 118
    for record in exported:
        expected = [(span.start, span.end, span.label) for span in TRUTH[record["text"]]]
        assert [(e["start"], e["end"], e["label"]) for e in record["entities"]] == expected
