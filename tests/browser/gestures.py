"""What a person does in the pages, with real mouse and key events."""

from playwright.sync_api import expect

PASSWORD = "a long walk by the lake"

_BOX = """(point) => {
    const words = [...document.querySelectorAll(".words")].findLast((each) => each.dataset.start <= point);
    const unit = (at) => [...words.textContent].slice(0, at - words.dataset.start).join("").length;
    const range = new Range();
    range.setStart(words.firstChild, unit(point));
    range.setEnd(words.firstChild, unit(point + 1));
    const { top } = range.getBoundingClientRect();
    if (top < 0 || top > innerHeight - 120) scrollBy(0, top - innerHeight / 2);
    return range.getBoundingClientRect().toJSON();
}"""


def spot(page, point, side):
    """On the screen: just inside the left or right side of a character, which is scrolled into view."""
    box = page.evaluate(_BOX, point)
    return box[side] + (1 if side == "left" else -1), box["top"] + box["height"] / 2


def drag(page, start, end):
    page.mouse.move(*start)
    page.mouse.down()
    page.mouse.move(*end, steps=2)
    page.mouse.up()


def middle(locator):
    box = locator.bounding_box()
    return box["x"] + box["width"] / 2, box["y"] + box["height"] / 2


def select(page, start, end):
    page.locator(".words").first.wait_for()
    drag(page, spot(page, start, "left"), spot(page, end - 1, "right"))


def mark(page, start, end, key):
    select(page, start, end)
    page.keyboard.press(key)


def keys(page, *names):
    for name in names:
        page.keyboard.press(name)


def glance(page):
    """The editor ignores a submit in a task's first 300 ms, unless something has been changed."""
    if page.locator(".footer button").nth(1).is_disabled():
        page.wait_for_timeout(300)


def submit(page):
    glance(page)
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


def spans(record):
    return [(entity["start"], entity["end"], entity["label"]) for entity in record["entities"]]


def expect_tags(page, *names):
    """What each entity's tag is called for a screen reader, in any order."""
    expect(page.locator(".entity .tag")).to_have_count(len(names))
    for name in names:
        expect(page.get_by_label(name, exact=True)).to_have_count(names.count(name))
