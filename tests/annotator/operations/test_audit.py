import re

from annotator.operations.audit_words import EVENTS
from tests.cast import records
from tools.live import ROOT


def test_every_event_has_words():
    source = "".join(path.read_text("utf-8") for path in (ROOT / "annotator").rglob("*.py"))
    recorded = set(re.findall(r'audit\.record\([^"]*(?:"lead"[^"]*)?(?<!f)"(\w+\.\w+)"', source))
    assert len(recorded) > 40
    assert recorded - EVENTS.keys() == set()


def test_the_page_shows_no_codes(team):
    team.lead.upload(records(1))
    page = team.admin.client.get(f"/projects/{team.project.pk}/audit/", headers={"accept-language": "zh-CN"})
    rows = re.sub("<[^>]*>", " ", page.text.partition("</thead>")[2])
    assert "文件已导入" in rows
    assert set(re.findall("[a-z_.]{2,}", rows)) == {"admin", "lead", "team", "data.jsonl"}
