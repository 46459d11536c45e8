"""The editor beside Label Studio and doccano, in one Chromium and on one PostgreSQL.

Run it under tools/with-services. Without --peers it measures Quandian alone.
"""

import argparse
import gzip
import json
import os
import shutil
import statistics
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from playwright.sync_api import Browser, Page, sync_playwright

from benchmarks import DATA
from benchmarks.serving import Quandian, analyse, harness, labels_of, peer, quandian
from tools.live import wait_for

SENTENCE = "青禾公司在合肥设厂。蓝湾的新产品已经上市"  # 20 characters and one entity
FLAGS = ["--disable-background-networking", "--disable-component-update", "--disable-sync"]
# For each tool: the elements that hold the text, and those of which a new entity adds one.
SELECTORS = {
    "quandian": (".words", ".entity"),
    "label-studio": (".lsf-richtext", ".htx-highlight"),
    "doccano": ("svg text", "svg g > circle"),
}

# Resolves in the first task after the frame in which `shown` has changed, with the time since the last input.
_WATCH = """(event) => { const shown = () => %s, old = shown(); let start = 0;
    addEventListener(event, (e) => start = e.timeStamp, true);
    window.took = new Promise((done) => {
        const tick = () => (shown() ?? old) !== old
            ? setTimeout(() => done(performance.now() - start)) : requestAnimationFrame(tick);
        tick(); setTimeout(done, 30000, null) }) }"""
_FIND = """([selector, word, skip]) => {
    for (const root of document.querySelectorAll(selector)) {
        const nodes = document.createTreeWalker(root, NodeFilter.SHOW_TEXT);
        for (let node; (node = nodes.nextNode());) for (const { index } of node.data.matchAll(word)) {
            const range = new Range();
            range.setStart(node, index);
            range.setEnd(node, index + word.length);
            const boxes = range.getClientRects();
            if (boxes.length === 1 && boxes[0].width && !skip--) return boxes[0].toJSON();
        } } }"""


@dataclass
class Tool:
    name: str
    url: str
    screen: tuple[str, str, str]  # the page, its submit key, and script that names the document once drawn
    cookies: dict[str, str]
    projects: list[int]  # one for each list of documents

    @contextmanager
    def page(self, browser: Browser) -> Iterator[Page]:
        """With an empty cache, and no way out to another host."""
        with browser.new_context(viewport={"width": 1366, "height": 768}) as context:
            context.add_cookies([{"name": k, "value": v, "url": self.url} for k, v in self.cookies.items()])
            yield context.new_page()


def submit_to_next(browser: Browser, tool: Tool) -> dict[str, float]:
    path, key, shown = tool.screen
    with tool.page(browser) as page:
        scripts: list[Any] = []
        page.on("response", lambda reply: scripts.extend([reply] * (reply.request.resource_type == "script")))
        page.goto(tool.url + path.format(tool.projects[0]))
        wait_for(lambda: page.evaluate(shown))
        size, times = sum(len(gzip.compress(reply.body())) for reply in scripts), []
        for _ in range(17):
            page.wait_for_timeout(500)
            page.evaluate(_WATCH % shown, "keydown")
            page.keyboard.press(key)
            times.append(page.evaluate("took"))
    return {"submit_ms": round(statistics.median(times[2:])), "script_gzip_kb": round(size / 1000)}


def long_document(browser: Browser, tool: Tool, project: int) -> dict[str, float]:
    """Opening, from the navigation to the first frame with entities; adding, from the end of the drag."""
    words, entity = SELECTORS[tool.name]
    count = f"document.querySelectorAll('{entity}').length"
    opens, adds = [], []
    for attempt in range(3):
        with tool.page(browser) as page:
            page.add_init_script(f"({_WATCH % f'{count} > 0'})('none')")
            page.goto(tool.url + tool.screen[0].format(project), wait_until="commit")
            opens.append(page.evaluate("took"))
            if attempt < 2:
                continue
            for number in range(5):
                page.wait_for_timeout(1000)
                if number == 0 or tool.name == "label-studio":  # which puts the label down after each use
                    page.keyboard.press("0" if tool.name == "doccano" else "1")
                box = page.evaluate(_FIND, [words, "产品", 4 - number])
                page.mouse.move(box["left"] + 1, box["top"] + box["height"] / 2)
                page.mouse.down()
                page.mouse.move(box["right"] - 1, box["top"] + box["height"] / 2, steps=2)
                page.evaluate(_WATCH % count, "pointerup")
                page.mouse.up()
                adds.append(page.evaluate("took"))
    return {"open_ms": round(statistics.median(opens)), "add_ms": round(statistics.median(adds))}


def tool_with(name: str, owner: Any, corpora: list[list[Any]], database: str | None) -> Tool:
    projects = []
    for documents in corpora:
        owner.setup_project(labels_of(documents))
        owner.import_docs(documents)
        if isinstance(owner, Quandian):
            owner.open_batch()
        projects.append(owner.project)
    analyse(database)
    annotator = type(owner)(owner.url, 1) if isinstance(owner, Quandian) else owner
    return Tool(name, owner.url, owner.screen, annotator.http.cookies.get_dict(), projects)


def report(browser: Browser, tool: Tool) -> None:
    figures: dict[str, Any] = {"tool": tool.name} | submit_to_next(browser, tool)
    for name, project in zip(("20k", "200k"), tool.projects[1:], strict=False):
        figures[name] = long_document(browser, tool, project)
    print(json.dumps(figures), flush=True)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument(
        "--peers", type=Path, help="holds label-studio/ and doccano/, as serve.sh installs them"
    )
    parser.add_argument("--documents", type=int, default=10_000)
    parser.add_argument("--port", type=int, default=8461, help="for the peer that is being measured")
    args = parser.parse_args()
    os.environ["DJANGO_ALLOW_ASYNC_UNSAFE"] = "1"  # Playwright runs an event loop in this thread
    corpora = [harness.load_docs(DATA / "cluener/train.json", args.documents)] + [
        [harness.Doc(SENTENCE * count, [(20 * at, 20 * at + 4, "ORG") for at in range(count)])]
        for count in (1000, 10_000)
    ]
    # Every other host fails to resolve. Routing requests through Playwright instead would slow each of them.
    flags = [*FLAGS, "--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
        with quandian() as site:
            report(
                browser, tool_with("quandian", Quandian(site.url, 0), corpora, os.environ.get("DATABASE_URL"))
            )
        for name in ("doccano", "label-studio") if args.peers else ():
            with peer(name, args.peers, args.port) as (owner, _pid, database):
                report(browser, tool_with(name, owner, corpora[:2], database))


if __name__ == "__main__":
    main()
