"""`python -m tools.walkthrough.pictures FOLDER [STEP…]` does the worked project in Chromium, and renews docs/images.

The site and the downloads are kept in FOLDER, so later steps can be run on their own. Each pictured page's text is
printed, for the figures in docs/walkthrough.md. It needs `chromium`, `pngquant` and a Chinese font.
"""

import argparse
import json
import random
import re
import shutil
import subprocess
from pathlib import Path

from playwright.sync_api import Browser, FloatRect, ViewportSize, expect, sync_playwright

from extraction.demo import demo_material
from tools.live import ROOT, Site, serving
from tools.walkthrough.news import PLACE, write_files
from tools.walkthrough.team import ANNOTATORS, CHECKER, do_a_task, play

IMAGES = ROOT / "docs/images"
PASSWORD = "a long walk by the lake"
WINDOW, MINUTE = ViewportSize(width=960, height=680), 60_000
EDGE = "(element, side) => element.getBoundingClientRect()[side] + scrollY"
AMENDMENT = "\n\n## 公司名\n\n连同行业词一起标：【青禾科技】，不是【青禾】科技。"
ANNOUNCEMENT = """<公司>青禾科技</公司>关于收购<公司>蓝湾精密</公司>股权的公告
一、交易概述
<公司>青禾科技</公司>于<日期>3月5日</日期>签署协议，<收购>收购</收购>交易对方持有的<公司>蓝湾精密</公司>的股权。\
本次交易的价格为<金额>3.2亿元</金额>，完成后标的公司将纳入合并报表范围。
二、交易对方
交易对方为<公司>远岫投资</公司>，法定代表人为<人名>林知远</人名>。截至本公告披露日，交易对方与公司及公司控股股东之间不存在关联关系。"""
TRIGGER, ROLES = 4, {"收购方": 2, "被收购方": 5}  # positions among its entities


class Reader:
    """The site admin, who works in the English pages. The Chinese ones are opened only for their pictures."""

    def __init__(self, site: Site, browser: Browser, folder: Path) -> None:
        self.site, self.folder = site, folder
        self.page = browser.new_page(locale="en-US", base_url=site.url, viewport=WINDOW)
        self.page.on("dialog", lambda dialog: dialog.accept())
        if link := re.search(r"http\S+/setup/\S+", site.log.read_text()):
            self.page.goto(link[0])
        else:
            self.page.goto("/login/")
        self.page.locator("[name=username]").fill("admin")
        for box in self.page.locator("[type=password]").all():
            box.fill(PASSWORD)
        self.page.keyboard.press("Enter")
        self.page.locator("[action$='/logout/']").wait_for()
        session = self.page.context.storage_state()
        self.chinese = browser.new_page(locale="zh-CN", storage_state=session, viewport=WINDOW)

    def press(self, *names: str) -> None:
        """Press links or buttons, one after the other."""
        for name in names:
            link, button = (self.page.get_by_role(role, name=name, exact=True) for role in ("link", "button"))
            link.or_(button).first.click()
            self.page.wait_for_load_state()

    def go(self, *names: str) -> None:
        """Press links or buttons, starting from the project's first page."""
        self.page.goto("/projects/1/")
        self.press(*names)

    def wait_for_jobs(self) -> None:
        expect(self.page.locator("[data-running]")).to_have_count(0, timeout=60 * MINUTE)

    def download(self, link: str, name: str) -> None:
        with self.page.expect_download(timeout=5 * MINUTE) as download:
            self.page.get_by_role("link", name=link, exact=True).first.click()
        download.value.save_as(self.folder / name)

    def say(self) -> None:
        print(f"--- {self.page.url}\n{self.page.locator('main').inner_text()}", flush=True)

    def picture(self, name: str, first: str, last: str = "", click: str = "", margin: int = 12) -> None:
        """Save the open page in both languages, from the top of one element to the foot of another."""
        self.say()
        self.chinese.goto(self.page.url)
        for page, suffix in ((self.page, ".png"), (self.chinese, ".zh.png")):
            page.reload(wait_until="networkidle")
            if click:
                page.locator(click).first.click()
            top = page.locator(first).first.evaluate(EDGE, "top")
            foot = page.locator(last or first).first.evaluate(EDGE, "bottom")
            clip = FloatRect(x=0, y=top - margin, width=WINDOW["width"], height=foot - top + 2 * margin)
            whole = page.screenshot(clip=clip, full_page=True)
            small = subprocess.check_output(["pngquant", "--nofs", "--strip", "64", "-"], input=whole)
            (IMAGES / f"{name}{suffix}").write_bytes(small)

    def new_project(self, name: str) -> None:
        self.page.goto("/")
        self.press("New project")
        self.page.locator("[name=name]").fill(name)

    def upload(self, path: Path) -> None:
        self.press("Import texts")
        self.page.locator("[type=file]").set_input_files(path)
        self.press("Preview", "Import")
        self.wait_for_jobs()
        self.say()

    def make_batch(self, kind: str, size: int) -> None:
        self.page.goto(f"/projects/1/batches/?kind={kind}")
        self.page.locator("#id_size").fill(str(size))
        self.page.wait_for_timeout(1000)  # for its odds
        self.say()
        self.press("Make a batch")

    def team_works(self, habit: str = "careful") -> None:
        """Have the script do the team's tasks, and then the disputes that only a lead may settle."""
        print(dict(play(self.site.api, habit)))
        admin = self.site.api("admin")
        while habit == "careful" and (done := do_a_task(admin, 1, habit, random.Random(), reworks=True)):
            print("admin:", done)
        self.page.reload()


def set_up(reader: Reader) -> None:
    page = reader.page
    texts, places, guideline = write_files(reader.folder)
    reader.new_project("财经新闻")
    page.locator("[name=labels]").fill(", ".join(labels := demo_material("zh")["labels"]))
    page.locator("[value=team]").check()
    reader.press("Make the project")
    reader.go("Settings")
    for box, about in zip(page.get_by_label("Definition").all(), labels.values(), strict=True):
        box.fill(about["definition"])
    reader.press("Save")
    reader.go()
    reader.upload(texts)
    for names, role in ((ANNOTATORS, "annotator"), ([CHECKER], "checker")):
        reader.go("Members")
        page.locator("[name=usernames]").fill(", ".join(names))
        page.locator("#id_role").select_option(role)
        reader.press("Add members")
    reader.go("Rules", "New dictionary")
    page.locator("[name=label]").select_option(PLACE)
    page.locator("[type=file]").set_input_files(places)
    reader.press("Save")
    for label, pattern in (("日期", "Dates"), ("金额", "Amounts of money")):
        reader.go("Rules", "New pattern")
        page.locator("[name=label]").select_option(label)
        page.locator("[name=ready_made]").select_option(label=pattern)
        reader.press("Save")
    reader.say()
    reader.go("Guideline", "Start from the template")
    page.locator("[name=text]").fill(guideline.read_text(encoding="utf-8"))
    reader.press("Publish a version")


def pilots(reader: Reader) -> None:
    reader.make_batch("pilot", 100)
    reader.team_works("short-names")
    reader.say()
    reader.press("See where people differ")
    reader.picture("agreement", ".conclusion", "main .card >> nth=1")
    reader.go("Guideline", "Edit")
    box = reader.page.locator("[name=text]")
    box.fill(box.input_value() + AMENDMENT)
    reader.press("Publish a version")
    reader.make_batch("pilot", 100)
    reader.team_works()
    reader.say()


def gold(reader: Reader) -> None:
    reader.make_batch("gold", 200)
    reader.team_works()
    reader.go("Quality", "Gold set", "Seal the gold set")
    reader.say()


def batch(reader: Reader) -> None:
    reader.make_batch("regular", 500)
    reader.team_works("careless")
    reader.picture("returned", ".card:has(h2 .returned)")
    reader.team_works()
    reader.say()


def retrain(reader: Reader) -> None:
    reader.site.api("admin").call("PATCH", "projects/1/", json={"settings": {"feedback_scored": 500}})
    reader.go("Models")
    reader.page.locator("[name=recipe][value=quick]").check()
    reader.press("Retrain")
    reader.wait_for_jobs()
    reader.say()
    reader.go("Models")
    reader.wait_for_jobs()  # the feedback
    reader.say()
    reader.team_works()
    reader.press("Version 1")
    reader.picture("version", "main .heading", "main .halves")


def machine(reader: Reader) -> None:
    reader.go("Label the rest", "See what the model could take")
    reader.wait_for_jobs()
    reader.picture("offers", "[id^=job-]")
    reader.page.locator("[name=max_error][value='0.05']").click()
    reader.page.wait_for_load_state()
    reader.wait_for_jobs()
    reader.say()
    reader.press("See the batch")
    reader.team_works()
    reader.picture("machine", "main .heading", "main .card")


def deliver(reader: Reader) -> None:
    reader.go("Quality", "Gold set")
    reader.page.locator("#target").fill("0.9")
    reader.press("Score it")
    reader.wait_for_jobs()
    reader.picture("gold", ".conclusion", "main .card")
    reader.go("Documents", "Snapshots", "Freeze a snapshot")
    reader.wait_for_jobs()
    reader.go("Documents", "Snapshots")
    reader.say()
    reader.download("Download", "snapshot.zip")
    reader.go("Models", "Version 1")
    reader.download("Download as ONNX", "model.zip")
    reader.go("Batches")
    reader.say()
    reader.go()
    reader.say()


def editor(reader: Reader) -> None:
    """Picture the editor on an announcement with an event, in a project of its own."""
    text, entities = "", []
    for words, label, mention in re.findall(r"([^<]*)(?:<(\w+)>(.*?)</\2>)?", ANNOUNCEMENT):
        text += words + mention
        entities += [{"start": len(text) - len(mention), "end": len(text), "label": label}] * bool(label)
    relations = [{"head": TRIGGER, "tail": tail, "label": role} for role, tail in ROLES.items()]
    path = reader.folder / "announcement.jsonl"
    path.write_text(json.dumps({"text": text, "entities": entities, "relations": relations}))
    reader.page.context.add_cookies([{"name": "django_language", "value": "zh-hans", "url": reader.site.url}])
    reader.page.goto("/projects/new/")  # a template's labels are in the language of the page
    reader.page.locator("[name=name]").fill("收购公告")
    reader.page.locator("[name=template]").select_option("finance")
    reader.press("创建项目")
    reader.page.context.clear_cookies(name="django_language")
    reader.page.reload()
    reader.upload(path)
    reader.press("Annotate")
    reader.picture("editor", "main", ".footer", click=f"[data-entity='{TRIGGER}'] .tag", margin=0)


STEPS = {step.__name__: step for step in (set_up, pilots, gold, batch, retrain, machine, deliver, editor)}


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m tools.walkthrough.pictures", description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("steps", nargs="*", default=list(STEPS), help=", ".join(STEPS))
    options = parser.parse_args()
    folder = options.folder.resolve()
    with serving(folder / "site", options=["--web-processes=1"]) as site, sync_playwright() as playwright:
        reader = Reader(site, playwright.chromium.launch(executable_path=shutil.which("chromium")), folder)
        for name in options.steps:
            STEPS[name](reader)


if __name__ == "__main__":
    main()
