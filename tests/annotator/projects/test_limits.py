import json

import pytest

from tests.annotator.helpers import page
from tests.cast import records


@pytest.mark.parametrize(
    ("method", "path", "body"),
    [
        ("put", "draft", {"entities": [], "version": 0, "notes": [{"comment": "\ud800"}]}),
        ("patch", "", {"settings": {"\ud800": 1}}),
        ("post", "batches/", {"where": {"\ud800": "1"}}),
        ("post", "rules/", {"label": "ORG", "pattern": "a", "context": {"\ud800": []}}),
    ],
)
def test_half_of_a_surrogate_pair_is_refused(solo, method, path, body):
    solo.upload(records(1))
    url = f"tasks/{solo.next()['id']}/draft/" if path == "draft" else f"projects/{solo.project.pk}/{path}"
    response = getattr(solo.api, method)(f"/api/v1/{url}", json.dumps(body), content_type="application/json")
    assert response.json()["code"] == "unstorable_character"


def test_sizes_have_limits(solo):
    solo.upload([{"text": "字" * 100}])
    every = [{"start": start, "end": end, "label": "ORG"} for end in range(101) for start in range(end)]
    assert solo.submit(solo.next(), every, status=400)["code"] == "too_many_marks"
    assert solo.post("labels/", {"name": "X", "description": "长" * 10_001}, status=400)["code"] == "too_long"
    links = "[x] " * 2000 + "\n\n[x]: http://example.org/" + "a" * 2000
    assert solo.post("guideline/", {"text": links}, status=400)["code"] == "too_long"


@pytest.mark.parametrize("name", ["retrain_documents", "retrain_days", "gold_size"])
def test_retrains_and_the_gold_set_are_an_admins_to_set(team, name):
    team.lead.call("patch", "", {"settings": {name: 3}}, status=403)
    assert f'name="{name}"' not in page(team.lead, "settings/")
    assert team.admin.call("patch", "", {"settings": {name: 3}})["settings"][name] == 3
