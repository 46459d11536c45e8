"""The manual in docs/, as pages of the site. NAME.zh.md translates NAME.md, heading for heading."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from django.urls import reverse
from django.utils.html import format_html
from django.utils.safestring import SafeString
from django.utils.translation import gettext_noop as _

if TYPE_CHECKING:
    from markdown_it import MarkdownIt
    from markdown_it.token import Token

_IN_A_WHEEL = Path(__file__).with_name("docs")  # tools/build_hook.py puts it there
FOLDER = _IN_A_WHEEL if _IN_A_WHEEL.is_dir() else Path(__file__).resolve().parents[2] / "docs"
CONTENTS = {
    _("Start here"): ["annotating", "leading", "walkthrough", "glossary"],
    _("Running a project"): ["administering", "quality", "labels", "rules", "formats", "troubleshooting"],
    _("Models"): ["models", "machine-batches", "llm", "recipes", "benchmarks"],
    _("Running a site"): ["deployment", "operations", "security"],
    _("For programmers"): ["api", "architecture", "contributing"],
}
_LINK_TO_A_PAGE = re.compile(r"([a-z-]+)(?:\.zh)?\.md(#.*)?")


@dataclass(frozen=True)
class Page:
    name: str
    language: str
    path: Path

    @property
    def title(self) -> str:
        with self.path.open(encoding="utf-8") as lines:
            return next(lines).strip("# \n")


def find_page(name: str, language: str) -> Page | None:
    """Find a page in the reader's language, or else in English."""
    if not any(name in names for names in CONTENTS.values()):
        return None
    if (translated := FOLDER / f"{name}.{language[:2]}.md").is_file():
        return Page(name, language, translated)
    return Page(name, "en", FOLDER / f"{name}.md")


def contents(language: str) -> dict[str, list[Page | None]]:
    """List every page under its group's title."""
    return {group: [find_page(name, language) for name in names] for group, names in CONTENTS.items()}


@cache
def _markdown() -> MarkdownIt:
    from markdown_it import MarkdownIt

    return MarkdownIt("js-default")  # tables; HTML in the source is escaped


def parse(path: Path) -> list[Token]:
    """Read a Markdown file, giving each heading the id that GitHub gives it."""
    tokens = _markdown().parse(path.read_text(encoding="utf-8"))
    for at, token in enumerate(tokens):
        if token.type == "heading_open":
            token.attrs["id"] = re.sub(r"[^\w -]", "", tokens[at + 1].content.lower()).replace(" ", "-")
    return tokens


def anchors(tokens: list[Token]) -> list[str]:
    """List the headings' ids, in order."""
    return [str(token.attrs["id"]) for token in tokens if token.type == "heading_open"]


def _point_at_the_site(inline: list[Token]) -> None:
    """Turn paths in the repository into addresses. A link to a file that the site lacks becomes its text."""
    for at, token in enumerate(inline):
        if token.type == "image":
            token.attrs["src"] = reverse("manual-image", args=[Path(str(token.attrs["src"])).stem])
        elif token.type == "link_open":
            target = str(token.attrs["href"])
            if page := _LINK_TO_A_PAGE.fullmatch(target):
                token.attrs["href"] = reverse("manual-page", args=[page[1]]) + (page[2] or "")
            elif not target.startswith(("#", "https://")):
                token.hidden = next(each for each in inline[at:] if each.type == "link_close").hidden = True


def as_html(page: Page) -> SafeString:
    """Render a page. A translation also has the English anchors, so that one link serves every language."""
    tokens = parse(page.path)
    english = iter(anchors(parse(FOLDER / f"{page.name}.md")) if page.language != "en" else ())
    rendered = []
    for token in tokens:
        token.attrs.pop("style", None)  # a column's alignment, which the content security policy forbids
        _point_at_the_site(token.children or [])
        if token.type == "heading_open" and (anchor := next(english, None)):
            rendered.append(token.copy(type="html_block", content=format_html('<a id="{}"></a>', anchor)))
        rendered.append(token)
    return SafeString(_markdown().renderer.render(rendered, _markdown().options, {}))
