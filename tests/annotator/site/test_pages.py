import re

import pytest
from django.core.management import call_command

from tests.cast import records
from tools import messages

MARKUP = "<script>alert(1)</script>"


def crawl(client):
    """Every page that can be reached by links."""
    pages, waiting = {}, ["/"]
    while waiting:
        if (path := waiting.pop()) not in pages and not path.startswith(("/static/", "/api/")):
            response = client.get(path, follow=True)
            assert response.status_code == 200, path
            pages[path] = response.text
            waiting += re.findall(r'href="(/[^"#?]*)"', response.text)
    return pages


@pytest.mark.parametrize("who", ["admin", "lead", "a"])
def test_every_link_opens_and_text_stays_text(team, who):
    team.lead.upload(
        [*records(3), {"text": MARKUP * 2, "entities": [{"start": 0, "end": 25, "label": MARKUP}]}],
        MARKUP[:8],
    )
    team.lead.post("rules/", {"label": MARKUP, "pattern": MARKUP})
    team.lead.post("batches/", {"size": 4})
    team.a.work(), team.b.work()
    pages = crawl(getattr(team, who).client)
    assert f"/projects/{team.project.pk}/annotate/" in pages
    assert [path for path, html in pages.items() if MARKUP[:8] in html] == []


def test_each_role_is_told_what_to_do_next(team):
    assert "Import texts" in team.lead.client.get("/").text
    assert "no texts yet" in team.a.client.get("/").text
    team.lead.upload(records(3))
    assert "Make a batch" in team.lead.client.get("/").text
    team.lead.post("batches/", {"size": 3})
    assert "Start annotating" in team.a.client.get("/").text


def test_a_solo_project_shows_no_team_machinery(solo):
    assert [path for path in crawl(solo.client) if "/batches/" in path] == []


def test_chinese_lasts_and_reaches_a_workers_errors(solo):
    job = solo.upload('{"text": ""}')
    solo.client.post("/language/", {"language": "zh-hans"}, format="multipart")
    assert "第 1 行：文本是空的。" in solo.client.get(f"/jobs/{job['id']}/").text


@pytest.mark.parametrize("folder", messages.FOLDERS, ids=lambda folder: folder.name)
def test_every_message_has_its_chinese(folder):
    chinese = messages.translations(folder)
    assert set(messages.messages_in(folder)) == chinese.keys(), "run python -m tools.messages"
    for message, text in chinese.items():
        assert set(re.findall(r"%\(\w+\)", message)) == set(re.findall(r"%\(\w+\)", text))


def test_migrations_match_the_models(db, capsys):
    call_command("makemigrations", "--dry-run")
    assert capsys.readouterr().out == "No changes detected\n"
