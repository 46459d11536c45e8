"""Nothing is lost: not to a reload, a closed tab, a lost network, an expired login or a second tab."""

import os

import pytest
from playwright.sync_api import expect

from annotator.corpus.models import Annotation
from tests.browser.gestures import PASSWORD, expect_tags, keys, mark, spans, submit

TEXT = "青禾在合肥"


def expect_state(page, state):
    expect(page.locator(".saving-state")).to_have_text(state)


def test_an_edit_survives_a_reload_and_a_closed_tab_before_it_is_sent(solo, editor):
    page = editor(solo, TEXT)
    mark(page, 0, 2, "1")
    page.reload()
    expect_tags(page, "青禾: ORG")
    page.route("**/draft/", lambda route: route.abort())
    mark(page, 3, 5, "2")
    expect_state(page, "Not saved")
    other = page.context.new_page()
    page.close()
    expect_tags(editor(solo, page=other), "青禾: ORG", "合肥: LOC")
    assert spans(solo.next()["draft"]) == [(0, 2, "ORG"), (3, 5, "LOC")]


def test_a_submit_is_kept_and_tried_again(solo, editor):
    page = editor(solo, TEXT, "蓝湾")
    page.context.set_offline(True)
    mark(page, 0, 2, "1")
    keys(page, "Enter")
    expect_state(page, "Not saved")
    page.context.set_offline(False)
    expect(page.locator(".words")).to_have_text("蓝湾")
    expect_state(page, "Saved")
    assert [spans(record) for record in solo.export()] == [[(0, 2, "ORG")]]
    assert Annotation.objects.count() == 1


def test_work_is_saved_after_signing_in_again(solo, editor):
    solo.user.set_password(PASSWORD)
    solo.user.save()
    solo.client.force_login(solo.user)
    page = editor(solo, TEXT)
    page.context.clear_cookies(name="sessionid")
    mark(page, 3, 5, "2")
    expect_state(page, "Not saved")
    with page.context.expect_page() as opened:
        page.get_by_role("link", name="Sign in in a new tab").click()
    opened.value.locator("[name=username]").fill("owner")
    opened.value.locator("[name=password]").fill(PASSWORD)
    opened.value.keyboard.press("Enter")
    expect_state(page, "Saved")
    assert spans(solo.next()["draft"]) == [(3, 5, "LOC")]


def test_a_second_tab_is_told_and_may_keep_both(solo, editor):
    first = editor(solo, TEXT)
    second = editor(solo, page=first.context.new_page())
    with first.expect_response("**/draft/"):
        mark(first, 0, 2, "1")
    mark(second, 3, 5, "2")
    expect(second.get_by_role("alert")).to_contain_text("changed in another tab")
    assert spans(solo.next()["draft"]) == [(0, 2, "ORG")]
    second.get_by_role("button", name="Keep both").click()
    submit(second)
    keys(first, "Enter")
    expect(first.get_by_role("alert")).to_contain_text("changed in another tab")
    assert spans(solo.export()[0]) == [(0, 2, "ORG"), (3, 5, "LOC")]


def test_going_back_corrects_an_answer_and_keeps_the_draft_in_hand(solo, editor):
    page = editor(solo, TEXT, "蓝湾")
    submit(page)
    mark(page, 0, 2, "1")
    keys(page, "b")
    expect(page.locator(".words")).to_have_text(TEXT)
    mark(page, 3, 5, "2")
    submit(page)
    expect_tags(page, "蓝湾: ORG")
    assert [spans(record) for record in solo.export()] == [[(3, 5, "LOC")]]


def test_a_label_renamed_meanwhile_loses_nothing(solo, editor):
    page = editor(solo, TEXT)
    solo.call("patch", f"labels/{solo.get('labels/')['results'][0]['id']}/", {"name": "机构"})
    mark(page, 0, 2, "1")
    expect_tags(page, "青禾: 机构")
    submit(page)
    assert spans(solo.export()[0]) == [(0, 2, "机构")]


@pytest.mark.skipif("FIREFOX" in os.environ, reason="its driver sends a double click as two single ones")
def test_a_double_click_submits_once_and_a_later_change_is_not_left_unsaid(solo, editor):
    page = editor(solo, TEXT, "蓝湾")
    page.get_by_role("button", name="Submit").dblclick(delay=200)
    expect(page.locator(".words")).to_have_text("蓝湾")
    keys(page, "b")
    expect(page.locator(".words")).to_have_text(TEXT)
    mark(page, 0, 2, "1")
    expect_state(page, "Changed, not submitted")
    page.on("dialog", lambda warning: warning.accept())
    page.reload()
    page.get_by_role("button", name="1 not submitted").click()
    page.get_by_role("option", name="not submitted").click()
    expect_state(page, "Changed, not submitted")
    page.get_by_role("button", name="Back to the queue").click()
    page.get_by_role("button", name="Discard the changes").click()
    expect(page.locator(".words")).to_have_text("蓝湾")
    assert ([spans(record) for record in solo.export()], solo.get("queue/")["unsent"]) == ([[]], 0)
