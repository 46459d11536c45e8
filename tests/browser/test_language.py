"""A language is chosen once, and then reaches every message, the server's too."""

from urllib.parse import urljoin

import pytest
from playwright.sync_api import expect

from tests.annotator.helpers import make
from tests.browser.gestures import PASSWORD
from tests.cast import WRONG


@pytest.mark.parametrize(
    ("locale", "choice", "wrong", "bad_file", "empty"),
    [
        ("en-US", "简体中文", "密码", "第 1 行", "还没有文本"),
        ("zh-CN", "English", "password", "Line 1", "There are no texts yet"),
    ],
)
def test_a_chosen_language_lasts(solo, live_server, new_page, locale, choice, wrong, bad_file, empty):
    solo.user.set_password(PASSWORD)
    solo.user.save()
    page, project = new_page(locale=locale), f"{live_server.url}/projects/{solo.project.pk}/"
    page.goto(project + "annotate/")
    page.get_by_role("button", name=choice).click()
    expect(page.get_by_role("button", name=choice)).to_have_count(0)
    for password in ("not the password", PASSWORD):
        page.locator("[name=username]").fill("owner")
        page.locator("[name=password]").fill(password)
        page.keyboard.press("Enter")
        expect(page.locator("main")).to_contain_text(empty if password == PASSWORD else wrong)
        expect(page.get_by_role("alert")).to_have_count(int(password != PASSWORD))
    page.reload()
    expect(page.locator(".empty")).to_contain_text(empty)
    page.goto(project + "import/")
    page.locator("[type=file]").set_input_files(
        {"name": "bad.jsonl", "mimeType": "text/plain", "buffer": b'{"text": ""}'}
    )
    page.locator("main button.primary").first.click()
    expect(page.locator("main")).to_contain_text(bad_file)


def test_the_batch_pages_fit_a_phone(team, editor):
    batch = make(team, 2, pool=4)
    team.a.work(), team.b.work(), team.lead.work(WRONG)
    page = editor(team.lead, viewport={"width": 390, "height": 800}, locale="zh-CN")
    cut = "[...document.querySelectorAll('html, .card')].filter((each) => each.scrollWidth > each.clientWidth).length"
    for path in (f"/projects/{team.project.pk}/batches/", f"/batches/{batch['id']}/"):
        page.goto(urljoin(page.url, path))
        expect(page.locator("table.stacked")).to_be_visible()
        assert page.evaluate(cut) == 0
