import os
import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.annotator.conftest import solo, team  # noqa: F401 - fixtures

FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]

expect.set_options(timeout=20_000)


@pytest.fixture(scope="package")
def browser():
    installed = filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    with sync_playwright() as playwright, pytest.MonkeyPatch.context() as patch:
        patch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")  # Playwright runs an event loop in this thread
        if firefox := os.environ.get("FIREFOX"):  # an ordinary one, driven through WebDriver BiDi
            yield playwright.firefox.launch(channel="moz-firefox", executable_path=firefox)
        else:
            chromium = os.environ.get("CHROMIUM") or next(installed, None)
            yield playwright.chromium.launch(executable_path=chromium, args=FLAGS)


@pytest.fixture
def new_page(browser):
    """Opens a page with cookies of its own. A script error or a breach of the content policy fails the test."""
    contexts, problems = [], []

    def new_page(**options):
        usual = {"viewport": {"width": 1366, "height": 768}, "locale": "en-US"}
        contexts.append(browser.new_context(**usual | options))
        page = contexts[-1].new_page()
        page.on("pageerror", lambda error: problems.append(str(error)))
        page.on(
            "console", lambda entry: problems.extend([entry.text] * ("Content Security Policy" in entry.text))
        )
        return page

    yield new_page
    for context in contexts:
        context.close()
    assert problems == []


@pytest.fixture
def editor(live_server, transactional_db, new_page):
    """Opens the editor as one of the cast, after importing any texts or records that are given."""

    def editor(person, *records, page=None, **options):
        if records:
            person.upload([{"text": each} if isinstance(each, str) else each for each in records])
        page = page or new_page(**options)
        session = {"name": "sessionid", "value": person.client.cookies["sessionid"].value}
        page.context.add_cookies([session | {"url": live_server.url}])
        page.goto(f"{live_server.url}/projects/{person.project.pk}/annotate/")
        page.locator(".editor, #editor .empty").wait_for()
        return page

    return editor
