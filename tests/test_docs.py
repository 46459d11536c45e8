import re
from pathlib import Path
from urllib.parse import unquote

import pytest

from annotator.projects.models import Member
from annotator.site import manual
from tools.live import ROOT

PAGES = sorted([*ROOT.glob("*.md"), ROOT / "client/README.md", *ROOT.glob("docs/*.md")])
TRANSLATED = sorted(ROOT.glob("docs/*.zh.md"))


def links(path):
    inline = [token for block in manual.parse(path) for token in block.children or ()]
    return [
        unquote(target) for token in inline if (target := token.attrs.get("href") or token.attrs.get("src"))
    ]


def test_every_file_that_the_architecture_names_exists():
    named = set(re.findall(r"`([\w/]+\.(?:py|tsx?)|[\w/]+/)`", (ROOT / "docs/architecture.md").read_text()))
    sources = [ROOT / top for top in ("annotator", "extraction", "frontend/src", "tests", "tools")]
    there = [path.as_posix() for top in sources for path in (top, *top.rglob("*"))]
    assert len(named) > 50
    assert [name for name in named if not any(path.endswith(f"/{name.rstrip('/')}") for path in there)] == []


def test_every_link_leads_to_a_file_and_a_heading_and_every_picture_is_shown():
    headings, broken, reached = {page: manual.anchors(manual.parse(page)) for page in PAGES}, [], set()
    for page in PAGES:
        for link in links(page):
            name, _hash, anchor = link.partition("#")
            reached.add(target := (page.parent / name).resolve() if name else page)
            if "://" not in link and not (target.exists() and (not anchor or anchor in headings[target])):
                broken.append(f"{page.name}: {link}")
    assert broken == []
    assert set(ROOT.glob("docs/images/*")) <= reached


def test_the_site_and_the_readme_list_every_page():
    names = sorted({page.name.split(".")[0] for page in ROOT.glob("docs/*.md")})
    assert sorted(name for group in manual.CONTENTS.values() for name in group) == names
    assert {f"docs/{name}.md" for name in names} <= set(links(ROOT / "README.md"))


@pytest.mark.parametrize("chinese", TRANSLATED, ids=lambda path: path.name)
def test_a_translation_has_the_same_headings_tables_and_pictures(chinese):
    def outline(path):
        tags = [
            token.tag for token in manual.parse(path) if token.type in ("heading_open", "tr_open", "fence")
        ]
        return tags, [link.replace(".zh.", ".") for link in links(path) if link.endswith(".png")]

    assert outline(chinese) == outline(Path(str(chinese).replace(".zh.", ".")))


def test_one_table_has_the_roles_in_their_order():
    tables = {
        page.name: re.findall(r"^\| Role \|.*?\n\n", page.read_text("utf-8"), re.M | re.S) for page in PAGES
    }
    assert [name for name, found in tables.items() if found] == ["administering.md"]
    assert re.findall(r"^\| ([a-z]+) \|", tables["administering.md"][0], re.M) == Member.Role.values
