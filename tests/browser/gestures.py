"""What a person does in the pages, with real mouse and key events."""

from playwright.sync_api import expect

PASSWORD = "a long walk by the lake"

_EDGES = """([start, end]) => {
    const node = document.querySelector(".words").firstChild;
    const unit = (point) => [...node.data].slice(0, point).join("").length;
    const box = (point) => {
        const range = new Range();
        range.setStart(node, unit(point));
        range.setEnd(node, unit(point + 1));
        return range.getBoundingClientRect();
    };
    const [first, last] = [box(start), box(end - 1)];
    return [first.left + 1, first.top + first.height / 2, last.right - 1, last.top + last.height / 2];
}"""


def select(page, start, end):
    left, top, right, bottom = page.evaluate(_EDGES, [start, end])
    page.mouse.move(left, top)
    page.mouse.down()
    page.mouse.move(right, bottom)
    page.mouse.up()


def submit(page):
    task = page.locator(".editor").get_attribute("data-task")
    page.keyboard.press("Enter")
    expect(page.locator(f'.editor[data-task="{task}"]')).to_have_count(0)


def set_password(page, link, username=None):
    page.goto(link)
    if username:
        page.locator("[name=username]").fill(username)
    for box in page.locator("[type=password]").all():
        box.fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.locator("[action$='/logout/']")).to_be_visible()
