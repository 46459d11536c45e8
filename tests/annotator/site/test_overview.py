"""The overview says whether the project is on time and who needs help; and no page asks more of a larger site."""

from datetime import date, timedelta

import pytest
from django.db import connection, transaction
from django.test import Client
from django.test.utils import CaptureQueriesContext
from django.utils import timezone

from annotator.quality.reports.progress import forecast
from benchmarks.sample_site import Size, addresses, build
from tests.annotator.helpers import configure, make, page
from tests.cast import RIGHT, WRONG

TODAY = date(2030, 1, 28)


@pytest.mark.parametrize(
    ("latest", "deadline", "expected"),
    [
        ([10, 0, 20], 10, (10, 10, True, 10)),  # days off count, but not those before work began
        ([99] + [5] * 14, 10, (5, 20, False, 10)),  # only the last two weeks
        ([9] + [0] * 14, 4, (None, None, None, 25)),
        ([], -1, (None, None, False, None)),
    ],
)
def test_the_forecast(latest, deadline, expected):
    counts = [0] * (28 - len(latest)) + latest
    output = [{"day": TODAY - timedelta(27 - at), "documents": count} for at, count in enumerate(counts)]
    found = forecast(output, 100, TODAY + timedelta(deadline))
    days = found["finish"] and (found["finish"] - TODAY).days
    assert (found["pace"], days, found["on_time"], found["needed_pace"]) == expected


def test_it_shows_a_returned_batch_who_needs_help_and_a_late_finish(team):
    team.lead.call("patch", "", {"settings": {"deadline": "soon"}}, status=400)
    configure(
        team, second_opinion_share=0, spot_check_min=10, deadline=str(timezone.localdate() + timedelta(1))
    )
    batch = make(team, 12, pool=60)
    team.a.work([*WRONG, RIGHT[1]]), team.lead.work(only="check")
    team.a.post(f"/tasks/{team.a.next()['id']}/question/", {"text": "?"})
    strict = {"matched": 60, "found": 80, "expected": 100, "recall": 0.6, "precision": 0.75}
    team.project.model_versions.create(
        number=1, serving=True, card={"scores": {"strict": strict}}, label_ids={}
    )
    progress = team.lead.get("progress/")
    assert progress["flow"] == {"unlabelled": 48, "queued": 0, "submitted": 12, "accepted": 0, "total": 60}
    assert (progress["output"][-1]["documents"], progress["trend"][0]["error_rate"]) == (12, 0.5)
    shown = page(team.lead, "")
    words = (
        "Late for",
        "takes 48 a day",
        "a (50% wrong)",
        "Returned",
        "Rework 1",
        "1 document waits for your",
    )
    words += ("not good enough yet", "finds about 6 in 10", "0.667")
    assert [each for each in words if each not in shown] == []
    assert "What happens next" in team.lead.client.get(f"/batches/{batch['id']}/").text
    assert "too many errors in spot checks" in page(team.lead, "quality/people/")
    assert team.a.get("progress/mine/") == {
        "documents": 12,
        "today": 12,
        "checked_entities": 20,
        "pass_rate": 0.5,
    }
    assert ("50.0%" in page(team.a, ""), "0 of 60 accepted" in team.a.client.get("/").text) == (True, True)
    assert ["luck has a say" in page(team.lead, f"batches/odds/?size={n}") for n in (20, 3000)] == [
        True,
        False,
    ]


def test_a_failed_check_too_small_to_name_anyone_is_not_called_fine(team):
    configure(team, second_opinion_share=0)
    make(team, 2), team.a.work(WRONG), team.lead.work(only="check")
    assert "found too many errors" in page(team.lead, "")


def query_counts(size):
    counts = {}
    with transaction.atomic():
        people, ids = build(size)
        (client := Client()).force_login(people["admin"])
        for route, address in addresses(ids).items():
            if "/documents/" in route:
                client.get(f"{address}&limit=20")  # the first look at an answer is noted
            with CaptureQueriesContext(connection) as queries:
                if client.get(f"{address}&limit=20").status_code == 200:
                    counts[route] = len(queries)
        transaction.set_rollback(True)
    return counts


def test_no_page_makes_more_queries_for_more_members_batches_labels_or_projects(db):
    # Both have one batch whose spot check is under way: the API's list counts each of those afresh.
    small = query_counts(Size(documents=40, members=11, batches=5, labels=3, projects=11))
    large = query_counts(Size(documents=60, members=30, batches=9, labels=9, projects=30))
    assert len(large) > 80
    assert {route: (small[route], count) for route, count in large.items() if count > small[route]} == {}
    assert {route: count for route, count in large.items() if count > 60} == {}
