"""The editor for each purpose of task, in both languages and themes."""

import pytest
from playwright.sync_api import expect

from annotator.corpus.models import Document, SpanAnswer
from annotator.prelabels.models import Suggestion
from annotator.projects.labels import label_set
from annotator.workflow.models import Task
from tests.annotator.helpers import start_batch
from tests.browser.gestures import expect_tags, glance, keys, mark, select, spans, submit
from tests.cast import RIGHT, WRONG, records, run_queued_jobs
from tools.assets import FRONTEND


def guesses(person, *confidences):
    """RIGHT as a model would store it."""
    person.project.refresh_from_db()
    labels = label_set(person.project)
    pairs = zip(RIGHT, confidences, strict=False)
    return [e | {"label": labels.id_of(e["label"]), "confidence": confidence} for e, confidence in pairs]


def test_tab_visits_doubtful_suggestions_first(solo, editor):
    solo.call("patch", "", {"settings": {"dev_size": 0}})
    solo.upload(records(1))
    Suggestion.objects.create(
        document=Document.objects.get(), source="model", entities=guesses(solo, 0.9, 0.5)
    )
    page = editor(solo)
    expect_tags(page, "青禾: ORG · model", "合肥: ? LOC · model 50%")
    keys(page, "Tab", "y", "n")
    expect_tags(page, "合肥: LOC")


def test_a_one_span_question_takes_one_key(solo, editor):
    solo.upload(records(2))
    for document in Document.objects.order_by("id"):
        Task.objects.create(
            project=solo.project, document=document, purpose="verify", focus=guesses(solo, 0.5)
        )
    page = editor(solo)
    keys(page, "y")
    expect(page.locator(".words")).to_contain_text("第1条")
    glance(page)
    keys(page, "n")
    expect(page.locator("[data-purpose=label]")).to_be_visible()
    assert [len(answer.entities) for answer in SpanAnswer.objects.order_by("id")] == [1, 0]


def test_a_question_comes_back_with_its_answer(team, editor):
    start_batch(team, 1, second_opinion_share=0)
    page = editor(team.a)
    mark(page, 4, 6, "2")
    select(page, 0, 2)
    keys(page, "q")
    page.get_by_label("Your question").fill("是机构吗")
    page.mouse.click(5, 5)
    keys(page, "Escape", "q")
    expect(page.get_by_label("Your question")).to_have_value("是机构吗")
    keys(page, "Enter")
    expect(page.locator(".empty")).to_contain_text("wait for a lead")
    lead = editor(team.lead)
    lead.get_by_role("link", name="Waiting for you: 1").click()
    lead.get_by_label("Your answer").fill("是的")
    lead.get_by_role("button", name="Answer and send back").click()
    expect(lead.get_by_text("Nothing waits for you.")).to_be_visible()
    page.get_by_role("button", name="Look again").click()
    expect(page.get_by_text("The lead's answer: 是的")).to_be_visible()
    expect_tags(page, "青禾: ORG · import", "合肥: LOC")


def test_a_checkers_corrections_reach_their_author_as_a_difference(team, editor):
    start_batch(team, 2, second_opinion_share=0, spot_check_min=1)
    team.a.work(WRONG)
    lead = editor(team.lead)
    keys(lead, "Tab", "1")
    lead.get_by_label("Comment").fill("1 是机构")
    lead.get_by_label("The guideline's fault").check()
    mark(lead, 4, 6, "2")
    expect(lead.get_by_text("Corrections: 2")).to_be_visible()
    submit(lead)
    noted = [each for each in team.a.get("corrections/")["results"] if each["guideline_fault"]]
    assert [(each["after"]["start"], each["comment"]) for each in noted] == [(0, "1 是机构")]
    page = editor(team.a)
    page.get_by_role("button", name="1 corrected").click()
    page.get_by_role("option", name="Corrected").click()
    expect_tags(page, "青禾: − LOC", "青禾: + ORG", "合肥: + LOC")


def test_the_link_to_a_machine_batchs_sample_lets_go_of_the_task_in_hand(solo, editor, live_server):
    page = editor(solo, *records(70, entities=[entity | {"confidence": 0.995} for entity in RIGHT]))
    job = solo.post("auto-label/", {"source": "import", "max_error": 0.15}, status=202)
    run_queued_jobs()
    page.goto(f"{live_server.url}/jobs/{job['id']}/")
    page.get_by_role("link", name="Check the sample").click()
    expect(page.locator(".editor")).to_have_attribute("data-purpose", "check")


def test_disputes_take_one_key_each_and_a_hard_case_tests_a_newcomer(team, editor):
    start_batch(team, 1, second_opinion_share=0.5, min_agreement=0, qualification_cases=1)
    team.a.work(RIGHT), team.b.work(WRONG)
    page = editor(team.lead)
    keys(page, "Enter")
    expect(page.get_by_text("Some disputes are open")).to_be_visible()
    keys(page, "Space")
    expect(page.get_by_text("No option is proposed")).to_be_visible()
    keys(page, "Enter")
    expect(page.get_by_text("Some disputes are open")).to_be_visible()
    for wanted in ("青禾 · ORG", "合肥 · LOC"):
        keys(page, page.locator(".dispute.current button", has_text=wanted).locator("kbd").text_content())
    keys(page, "h")
    page.get_by_label("Why this answer is right").fill("青禾是公司")
    keys(page, "Enter")
    submit(page)
    assert spans(team.lead.export()[0]) == [(0, 2, "ORG"), (4, 6, "LOC")]

    team.admin.post("members/", {"username": "outsider"})
    team.lead.upload("蓝湾", "more.txt")
    team.lead.post("batches/", {"size": 1})
    page = editor(team.outsider)
    mark(page, 0, 2, "1")
    keys(page, "Enter")
    expect(page.get_by_text("青禾是公司").first).to_be_visible()
    expect_tags(page, "青禾: ORG", "合肥: + LOC")
    page.wait_for_timeout(300)
    keys(page, "Enter")
    expect(page.locator(".empty")).to_contain_text("did not pass")


def test_a_newcomer_is_asked_to_read_the_guideline_and_sees_it_once(team, editor):
    team.lead.post("guideline/", {"text": "机构含公司。"})
    page = editor(team.a)
    page.get_by_role("button", name="Read it first").click()
    expect(page.get_by_role("dialog").get_by_text("机构含公司")).to_have_count(1)


def test_a_changed_guideline_is_announced_until_it_is_read(team, editor):
    team.lead.post("guideline/", {"text": "机构含公司。"})
    team.a.post("guideline/seen/")
    team.lead.post("guideline/", {"text": "机构含公司。\n\n也含学校。"})
    page = editor(team.a)
    page.get_by_role("button", name="See what is new").click()
    expect(page.get_by_role("dialog")).to_contain_text("也含学校")
    with page.expect_response("**/seen/"):
        keys(page, "Escape")
    expect(page.get_by_text("The guideline has changed")).to_have_count(0)
    assert team.a.get("guideline/")["changes_html"] is None


@pytest.mark.parametrize(("locale", "scheme"), [("zh-CN", "light"), ("en-US", "dark")])
def test_the_page_is_translated_and_has_no_serious_axe_finding(solo, editor, locale, scheme):
    relations = [{"head": 0, "tail": 1, "label": "位于"}]
    page = editor(solo, *records(1, entities=RIGHT, relations=relations), locale=locale, color_scheme=scheme)
    page.evaluate((FRONTEND / "node_modules/axe-core/axe.min.js").read_text())
    for key in ("Tab", "?", "/"):
        keys(page, "Escape", key)
        found = page.evaluate("axe.run().then((result) => result.violations)")
        serious = [each for each in found if each["impact"] in ("serious", "critical")]
        assert [(each["id"], each["nodes"][0]["html"]) for each in serious] == []
    keys(page, "Escape")
    expect(page.locator(".footer .primary")).to_contain_text("提交" if locale == "zh-CN" else "Submit")
    expect(page.locator(".footer")).to_be_in_viewport(ratio=1)
    submit(page)
    expect(page.locator(".empty")).to_contain_text(
        "标注" if locale == "zh-CN" else "Every document is labelled"
    )
    assert spans(solo.export()[0]) == [(0, 2, "ORG"), (4, 6, "LOC")]


def test_a_disputed_relation_is_drawn_before_it_is_taken(team, editor):
    team.lead.post("labels/", {"name": "位于", "kind": "relation"})
    team.lead.upload(records(1))
    team.lead.post("batches/", {"kind": "pilot"})
    team.a.submit(team.a.next(), relations=[{"head": 0, "tail": 1, "label": "位于"}])
    team.b.work()
    page = editor(team.lead)
    expect(page.locator(".relation .tag")).to_have_text("? 位于")
    keys(page, "1")
    expect(page.locator(".relation .tag")).to_have_text("位于")


def test_a_suggested_relation_says_so_until_it_is_confirmed(solo, editor):
    page = editor(solo, *records(1, entities=RIGHT, relations=[{"head": 0, "tail": 1, "label": "位于"}]))
    expect(page.locator(".relation.suggested .tag")).to_have_text("位于 · suggestion")
    with page.expect_response("**/draft/"):
        keys(page, "Tab", "Tab", "Tab", "y")
    page.reload()
    expect(page.locator(".relation:not(.suggested) .tag")).to_have_text("位于")
    keys(page, *["Tab"] * 4)  # one too many
    submit(page)


def test_an_empty_editor_leads_to_the_import_and_the_batch_form_follows_the_kind(team, editor):
    page = editor(team.admin)
    page.locator(".empty").get_by_role("link", name="Import texts").click()
    team.lead.upload(records(50))
    page.get_by_role("link", name="Batches").click()
    page.get_by_label("Kind").select_option("gold")
    expect(page.get_by_label("Number of documents")).to_have_value("10")
