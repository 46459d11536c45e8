"""Drawing and changing entities and relations, by mouse and by keys."""

import os

import pytest
from playwright.sync_api import expect

from tests.annotator.helpers import NEGATED, change_label
from tests.browser.gestures import drag, expect_tags, keys, mark, middle, select, spans, spot, submit


def entities(*rows):
    return [{"start": start, "end": end, "label": label} for start, end, label in rows]


def reload(page):
    expect(page.locator("[data-state=saved]")).to_be_visible()
    page.reload()


def test_offsets_count_code_points_and_selections_are_tidied(solo, editor):
    cases = [
        ("🙂𠀀字碑在洛阳。", (5, 7), (5, 7)),
        ("👩\u200d🔬到了南京", (5, 7), (5, 7)),
        ("通知\r\n地点：\r\n西安", (9, 11), (9, 11)),
        ("去\u3000苏州 开会", (1, 5), (2, 4)),
        ("Fly to New York today", (6, 16), (7, 15)),
        ("Fly to New York now", (8, 13), (7, 15)),
    ]
    page = editor(solo, *(text for text, _selected, _saved in cases))
    for text, selected, (start, end) in cases:
        if "\u3000" in text:
            mark(page, 1, 2, "2")
            expect_tags(page)
            keys(page, "Escape")
        mark(page, *selected, "2")
        if start in (5, 9):
            reload(page)
        expect_tags(page, f"{text[start:end]}: LOC")
        assert page.locator(".tint").bounding_box()["x"] == pytest.approx(spot(page, start, "left")[0], abs=2)
        submit(page)
    assert [(r["text"], spans(r)) for r in solo.export()] == [(c[0], [(*c[2], "LOC")]) for c in cases]


def test_right_to_left_text_keeps_its_order(solo, editor):
    page = editor(solo, "زرت دبي في 2031")
    before = [spot(page, point, "left") for point in (0, 4, 8, 11)]
    drag(page, spot(page, 4, "right"), spot(page, 6, "left"))
    keys(page, "2")
    digits = [spot(page, 11, "left"), spot(page, 14, "right")]
    drag(page, (digits[0][0] + 12, digits[0][1]), (digits[1][0] - 12, digits[1][1]))
    keys(page, "1")
    expect_tags(page, "دبي: LOC", "2031: ORG")
    assert [spot(page, point, "left") for point in (0, 4, 8, 11)] == before == sorted(before, reverse=True)
    submit(page)
    assert spans(solo.export()[0]) == [(4, 7, "LOC"), (11, 15, "ORG")]


def test_one_key_labels_the_other_mentions_and_suggests_them_elsewhere(solo, editor):
    solo.call("patch", "", {"settings": {"dev_size": 0}})
    page = editor(solo, "青禾公司收购了蓝湾，青禾公司不回应。", "蓝湾大学聘请青禾公司。")
    mark(page, 0, 4, "1")
    keys(page, "a")
    expect_tags(page, "青禾公司: ORG", "青禾公司: ORG")
    keys(page, "Control+z")
    expect_tags(page, "青禾公司: ORG")
    keys(page, "Control+Shift+z")
    submit(page)
    expect_tags(page, "青禾公司: ORG · rules")
    assert [spans(record) for record in solo.export("all")] == [[(0, 4, "ORG"), (10, 14, "ORG")], []]


def test_an_edge_moves_and_keeps_the_label_and_relations(solo, editor):
    relation = {"head": 0, "tail": 1, "label": "位于"}
    record = {"text": "青禾公司位于合肥", "entities": entities((0, 2, "ORG"), (6, 8, "LOC"))}
    page = editor(solo, record | {"relations": [relation]})
    handle = page.locator("[data-entity='0'] [data-edge=end]")
    drag(page, middle(handle), spot(page, 0, "left"))
    expect(page.get_by_text("needs at least one character")).to_be_visible()
    drag(page, middle(handle), spot(page, 2, "right"))
    keys(page, "Shift+ArrowRight", "]", "[", "Tab", "Shift+ArrowRight")
    expect(page.get_by_text("cannot leave the text")).to_be_visible()
    reload(page)
    expect_tags(page, "青禾公司: ORG", "合肥: LOC · import")
    submit(page)
    (saved,) = solo.export()
    assert (spans(saved), saved["relations"]) == ([(0, 4, "ORG"), (6, 8, "LOC")], [relation])


def test_nested_entities_are_each_within_reach(solo, editor):
    page = editor(solo, "杭州西溪医院开诊")
    mark(page, 0, 6, "1")
    mark(page, 0, 2, "2")
    expect(page.locator(".words")).to_have_text("杭州西溪医院开诊")
    for point, left in ((1, "杭州西溪医院: ORG"), (4, "杭州: LOC")):
        page.mouse.click(*spot(page, point, "left"))
        keys(page, "Delete")
        expect_tags(page, left)
        keys(page, "Control+z")
    mark(page, 6, 8, "1")
    submit(page)
    assert spans(solo.export()[0]) == [(0, 2, "LOC"), (0, 6, "ORG"), (6, 8, "ORG")]


def test_an_overlap_is_refused_where_the_project_forbids_it(solo, editor):
    solo.call("patch", "", {"settings": {"allow_overlaps": False}})
    page = editor(solo, "杭州西溪医院开诊")
    mark(page, 0, 6, "1")
    mark(page, 0, 2, "2")
    expect(page.get_by_text("does not allow overlapping")).to_be_visible()
    expect_tags(page, "杭州西溪医院: ORG")


def test_a_label_is_picked_once_and_tags_take_one_action(solo, editor):
    page = editor(solo, "青禾和蓝湾都在合肥")
    keys(page, "1")
    select(page, 0, 2)
    select(page, 3, 5)
    keys(page, "2")
    select(page, 7, 9)
    expect_tags(page, "青禾: ORG", "蓝湾: ORG", "合肥: LOC")
    page.get_by_label("青禾: ORG").hover()
    keys(page, "2")
    page.get_by_label("蓝湾: ORG").click(button="right")
    expect_tags(page, "青禾: LOC", "合肥: LOC")


def test_what_follows_a_mark_leaves_it_alone(solo, editor):
    page = editor(solo, "Qinghe left Hefei today")
    mark(page, 0, 6, "1")
    keys(page, "Control+Shift+ArrowRight", "1")
    page.get_by_role("button", name="LOC").click()
    select(page, 12, 17)
    expect_tags(page, "Qinghe: ORG", "left: ORG", "Hefei: LOC")
    expect(page.get_by_role("button", name="Ask")).to_have_count(0)


def test_everything_works_without_a_mouse(solo, editor):
    change_label(solo, "LOC", {"attributes": [NEGATED]})
    solo.post("labels/", {"name": "位于", "kind": "relation", "heads": ["ORG"], "tails": ["LOC"]})
    page = editor(solo, "青禾位于合肥")
    two = ["Shift+ArrowRight"] * 2
    keys(page, *two, "1", *["ArrowRight"] * 3, *two, "2", "x", "r", "Enter")
    expect_tags(page, "青禾: ORG", "合肥: LOC 否定:是")
    keys(page, "?")
    expect(page.get_by_role("dialog")).to_contain_text("Move the caret")
    keys(page, "Escape")
    submit(page)
    (saved,) = solo.export()
    assert saved["relations"] == [{"head": 0, "tail": 1, "label": "位于"}]
    assert saved["entities"][1]["attributes"] == {"否定": "是"}


def test_a_dragged_relation_offers_only_the_types_that_fit(solo, editor):
    for name, tails in (("收购", ["ORG"]), ("位于", ["LOC"]), ("合作", ["ORG"])):
        solo.post("labels/", {"name": name, "kind": "relation", "heads": ["ORG"], "tails": tails})
    page = editor(solo, {"text": "青禾与蓝湾合作", "entities": entities((0, 2, "ORG"), (3, 5, "ORG"))})
    drag(page, middle(page.locator("[data-entity='1'] .tag")), spot(page, 1, "left"))
    options = page.get_by_role("dialog").get_by_role("option")
    expect(options).to_contain_text(["收购", "合作"])
    expect(options).to_have_count(2)
    keys(page, "2")
    expect(page.locator(".relation")).to_have_text("合作")
    submit(page)
    assert solo.export()[0]["relations"] == [{"head": 1, "tail": 0, "label": "合作"}]


def test_a_slot_is_filled_in_two_actions(solo, editor):
    for name, tails in (("收购", ["ORG"]), ("位于", ["LOC"]), ("合作", ["ORG"])):
        solo.post("labels/", {"name": name, "kind": "relation", "heads": ["ORG"], "tails": tails})
    page = editor(solo, {"text": "青禾在合肥收购蓝湾", "entities": entities((0, 2, "ORG"), (7, 9, "ORG"))})
    keys(page, "Tab")
    page.get_by_role("button", name="+ 收购").click()
    page.mouse.click(*spot(page, 8, "left"))
    page.get_by_role("button", name="+ 位于").click()
    select(page, 3, 5)
    submit(page)
    (saved,) = solo.export()
    assert spans(saved)[1] == (3, 5, "LOC")
    assert {(r["head"], r["label"], r["tail"]) for r in saved["relations"]} == {
        (0, "位于", 1),
        (0, "收购", 2),
    }


@pytest.mark.skipif("FIREFOX" in os.environ, reason="only Chromium lets a test act as an input method")
def test_the_palette_finds_a_label_and_an_input_method_fires_no_key(solo, editor):
    for name in [*(f"L{n}" for n in range(20)), "合肥机构"]:
        solo.post("labels/", {"name": name, "group": "其他"})
    page = editor(solo, "青禾位于合肥")
    mark(page, 0, 2, "/")
    keyboard, box = page.context.new_cdp_session(page), page.get_by_role("dialog").get_by_role("combobox")
    for key, code in (("1", 49), ("Enter", 13)):
        box.fill("")
        keyboard.send("Input.imeSetComposition", {"text": "hefei", "selectionStart": 5, "selectionEnd": 5})
        keyboard.send(
            "Input.dispatchKeyEvent", {"type": "rawKeyDown", "key": key, "windowsVirtualKeyCode": code}
        )
        keyboard.send("Input.insertText", {"text": "合肥"})
        expect(box).to_have_value("合肥")
    expect_tags(page)
    box.fill("hfj")
    keys(page, "Enter")
    expect_tags(page, "青禾: 合肥机构")
    mark(page, 4, 6, "/")
    keys(page, "Escape")
    expect(page.get_by_role("dialog")).to_have_count(0)
    for code in ("KeyZ", "Digit1"):
        press = {"type": "rawKeyDown", "key": "Process", "code": code, "windowsVirtualKeyCode": 229}
        keyboard.send("Input.dispatchKeyEvent", press)
    mark(page, 2, 4, "/")
    expect(box).to_be_focused()
    keys(page, "2")
    expect_tags(page, "青禾: 合肥机构", "合肥: L7", "位于: LOC")
    assert solo.export() == []


def test_a_long_document_is_painted_only_near_the_window(solo, editor):
    marked = entities(*((at, at + 4, "ORG") for at in range(0, 20_000, 10)))
    page = editor(solo, {"text": "𠮷禾公司在合肥设厂。" * 2000, "entities": marked})
    keys(page, "Control+ArrowRight")
    page.locator(".words").last.scroll_into_view_if_needed()
    expect(page.locator("[data-entity='1999']")).to_be_attached()
    select(page, 19_995, 19_997)
    place = spot(page, 19_995, "left")[1] + page.evaluate("scrollY")
    keys(page, "2")
    expect(page.get_by_label("合肥: LOC")).to_be_in_viewport()
    assert spot(page, 19_995, "left")[1] + page.evaluate("scrollY") == place
    assert page.locator(".entity").count() < 300
    submit(page)
    assert spans(solo.export()[0])[-1] == (19_995, 19_997, "LOC")


def test_wide_tags_stack_while_the_strokes_of_flat_entities_stay_under_their_text(solo, editor):
    entities = [{"start": at, "end": at + 1, "label": "ORG"} for at in range(4)]
    page = editor(solo, {"text": "青禾蓝湾", "entities": entities})
    expect(page.locator(".entity .tag")).to_have_count(4)
    strokes, tags = (
        {each.bounding_box()["y"] for each in page.locator(f".entity .{part}").all()}
        for part in ("stroke", "tag")
    )
    assert (len(strokes), len(tags) > 1) == (1, True)


def test_marks_stay_on_their_text_among_blank_and_indented_lines(solo, editor):
    text = "".join(
        f"青禾公司{between}" for between in ("\n\n", "\r\n\r\n", "\n\u3000\u3000", "\n \n", "\n\t", "\n")
    )
    starts = [at for at in range(len(text)) if text[at] == "青"]
    marked = [(at, at + length, "ORG") for at in starts for length in (2, 4)]
    page = editor(solo, {"text": text, "entities": entities(*marked)})
    expect(page.locator(".tint")).to_have_count(12)
    tints = sorted({middle(tint)[1] for tint in page.locator(".tint").all()})
    assert tints == pytest.approx([spot(page, at, "left")[1] for at in starts], abs=3)


def announcement():
    """3,000 characters in paragraphs, with 60 entities and 12 relations, of which two reach far."""
    paragraph = "青禾公司在合肥设厂，" + "本次交易不构成重大资产重组，" * 6 + "特此公告\n\n"
    marked = [row for at in range(0, 3000, 100) for row in ((at, at + 4, "ORG"), (at + 5, at + 7, "LOC"))]
    ends = [(at, at + 1) for at in range(0, 20, 2)] + [(0, 59), (2, 41)]
    relations = [{"head": head, "tail": tail, "label": "位于"} for head, tail in ends]
    return {"text": paragraph * 30, "entities": entities(*marked), "relations": relations}


def test_each_line_of_a_long_text_takes_only_the_room_of_its_own_marks(solo, editor):
    page = editor(solo, announcement())
    for index, start in ((0, 0), (6, 300), (30, 1500), (58, 2900)):
        spot(page, start, "left")
        tint = page.locator(f"[data-entity='{index}'] .tint")
        expect(tint).to_be_visible()
        assert middle(tint)[1] == pytest.approx(spot(page, start, "left")[1], abs=3)
    assert page.locator(".passage").bounding_box()["height"] <= 3500
    page.locator("[data-relation='10'] .tag", has_text="青禾公司 → 位于").click()
    expect(page.locator("[data-relation='10'].active")).to_be_attached()
    expect(tint).to_be_in_viewport()
    page.get_by_role("searchbox").fill("合肥 LOC")
    expect(page.locator(".outline .row")).to_have_count(30)
    page.locator(".outline .row").nth(15).click()
    expect(page.locator("[data-entity='31'].active .tint")).to_be_in_viewport()
    page.get_by_role("button", name="By label").click()
    page.get_by_role("button", name="Hide LOC").click()
    expect(page.get_by_label("合肥: LOC")).to_have_count(0)
    page.get_by_label("Text size").select_option("large")
    page.reload()
    expect(page.locator(".words").first).to_have_css("font-size", "24px")
