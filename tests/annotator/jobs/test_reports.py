import re

import pytest
from django.test import Client
from django.urls import reverse

from annotator.jobs.models import Job
from annotator.jobs.reports import REPORTS
from tests.annotator.helpers import make
from tests.cast import WRONG, run_queued_jobs

PAGES = [
    *(
        "people",
        "agreement",
        "agreement-documents",
        "likely-errors",
        "data-health",
        "remove-label",
        "concordance",
    ),
    *("asking", "api:agreement-csv", "api:ledger-csv"),
]


def without_tokens(response):
    return re.sub(r'value="\w{64}"', "", response.text)


@pytest.fixture
def labelled(team):
    make(team, 3, "pilot")
    team.a.work(), team.b.work(WRONG), team.lead.work()
    return team


def count_as_large(monkeypatch):
    for report in REPORTS.values():
        monkeypatch.setattr(report, "slow_from", 3)


@pytest.mark.parametrize("name", PAGES)
def test_a_workers_data_gives_the_same_page(labelled, monkeypatch, name):
    label = [labelled.project.labels.first().pk] if name == "remove-label" else []
    url = reverse(name, args=[labelled.project.pk, *label]) + "?wording=%E9%9D%92%E7%A6%BE"
    client, chinese = labelled.admin.client, {"accept-language": "zh-CN"}
    direct = client.get(url, headers=chinese)
    count_as_large(monkeypatch)
    assert [client.get(url, headers=chinese).status_code for _ in range(2)] == [202, 202]
    assert Job.objects.filter(kind="page").count() == 1
    run_queued_jobs()
    drawn = client.get(url, headers=chinese)
    assert without_tokens(drawn) == without_tokens(direct)
    assert drawn.get("Content-Disposition") == direct.get("Content-Disposition")
    assert client.get(url, headers=chinese).status_code == 202  # a reload reads the work again


def test_a_program_waits_for_its_report(labelled, monkeypatch):
    count_as_large(monkeypatch)
    assert labelled.lead.api.get(reverse("api:agreement-csv", args=[labelled.project.pk])).status_code == 200


def test_a_report_is_its_readers_alone_and_its_forms_work(labelled, monkeypatch):
    count_as_large(monkeypatch)
    url, client = reverse("people", args=[labelled.project.pk]), Client(enforce_csrf_checks=True)
    client.force_login(labelled.lead.user)
    job = client.get(url).context["job"]
    run_queued_jobs()
    others = (labelled.admin, labelled.a, labelled.outsider)
    assert [person.client.get(url).status_code for person in others] == [202, 403, 404]
    assert labelled.admin.get(f"/jobs/{job.pk}/")["result"] == {}
    token = re.search(r'value="(\w{64})"', client.get(url).text)[1]
    form = {"username": "a", "admit": "true", "csrfmiddlewaretoken": token}
    assert client.post(f"{url}qualification/", form).status_code == 302


def test_bad_input_is_refused_as_in_a_small_project(labelled, monkeypatch):
    count_as_large(monkeypatch)
    assert (
        labelled.lead.client.get(reverse("agreement", args=[labelled.project.pk]) + "?batch=x").status_code
        == 400
    )
