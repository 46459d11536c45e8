"""The manual as the site serves it. tests/test_docs.py checks the files themselves."""

import html
import re
from functools import cache
from urllib.parse import unquote

import pytest
from django.test import Client

from annotator.site import manual
from annotator.site.templatetags.navigation import HELP_FOR_ANNOTATORS, HELP_FOR_LEADS


def read(address, language):
    response = Client().get(address, headers={"Accept-Language": language})
    assert response.status_code == 200, address
    return response


def help_link(person, page):
    return re.search(r'href="([^"]+)"[^>]*>Help<', person.client.get(page).text)[1]


@pytest.mark.parametrize("language", ["en", "zh-CN"])
def test_every_link_and_picture_of_the_manual_works_without_signing_in(language):
    fetch = cache(lambda address: read(address, language))
    waiting = [f"/manual/leading/#{anchor}" for anchor in HELP_FOR_LEADS.values()]
    waiting += ["/manual/", *(f"/manual/annotating/#{anchor}" for anchor in HELP_FOR_ANNOTATORS.values())]
    seen = set()
    while waiting:
        address, _hash, anchor = waiting.pop().partition("#")
        if address.endswith(".png"):
            assert fetch(address).content.startswith(b"\x89PNG")
            continue
        main = fetch(address).text.partition("<main")[2]
        assert not anchor or f'id="{unquote(anchor)}"' in main, f"{address}#{anchor}"
        if address not in seen:
            seen.add(address)
            assert not re.search(r"<\w+[^>]* style=|<script", main)
            for link in map(html.unescape, re.findall(r'<(?:a href|img src)="(?!https://)([^"]+)"', main)):
                waiting.append(address + link if link.startswith("#") else link)
    assert len(seen) == 1 + sum(map(len, manual.CONTENTS.values()))


def test_a_page_comes_in_the_readers_language_or_says_that_it_does_not():
    assert '<h1 id="a-guide-for-annotators">' in read("/manual/annotating/", "en").text
    chinese = read("/manual/annotating/", "zh-CN").text
    assert '<h1 id="标注员指南">' in chinese
    assert "/manual/images/editor.zh.png" in chinese
    assert "本页只有英文版" not in chinese
    assert "本页只有英文版" in read("/manual/quality/", "zh-CN").text


@pytest.mark.parametrize(
    "address", ["nothing/", "annotating.zh/", "images/nothing.png", "images/..%2F..%2Fx.png"]
)
def test_only_the_manuals_own_files_are_served(address):
    assert Client().get(f"/manual/{address}").status_code == 404


def test_help_leads_to_the_part_of_the_guide_for_this_person_and_page(team):
    project = f"/projects/{team.project.pk}/"
    assert help_link(team.a, "/") == "/manual/"
    assert help_link(team.a, project) == help_link(team.lead, f"{project}annotate/") == "/manual/annotating/"
    assert help_link(team.a, f"{project}corrections/") == "/manual/annotating/#corrections"
    assert help_link(team.lead, f"{project}import/") == "/manual/leading/#documents"
    assert help_link(team.lead, f"{project}ledger/") == "/manual/leading/#people"
    assert "/manual/walkthrough/" in team.lead.client.get(project).text
    assert "Read the guide for annotators" in team.a.client.get(project).text
