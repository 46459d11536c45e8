"""What a spot check counts as an error, and what an appeal puts back."""

import pytest

from annotator.projects.labels import label_set
from annotator.workflow.corrections.fixes import three_way_merge
from extraction.spans import Answer, Span
from tests.annotator.helpers import configure, look, make, page, submit
from tests.cast import RIGHT, WRONG, bare, records

NEGATION = {"name": "否定", "choices": ["是", "否"], "default": "否"}


def label_id(team, name):
    return team.project.labels.get(name=name).pk


@pytest.mark.parametrize("change", ["attribute first", "attribute later", "merge"])
def test_a_default_that_was_left_unsaid_is_no_error(team, change):
    add = lambda name: team.lead.call("patch", f"labels/{label_id(team, name)}/", {"attributes": [NEGATION]})  # noqa: E731
    if change == "attribute first":
        add("ORG")
    done = team.lead.upload(records(40, entities=RIGHT), use="annotations")["result"]
    batch = team.lead.post(f"imports/{done['import']}/spot-check/")
    if change == "attribute later":
        add("ORG")
    elif change == "merge":
        add("LOC")
        team.lead.call("delete", f"labels/{label_id(team, 'ORG')}/", {"merge_into": label_id(team, "LOC")})
    team.lead.work(lambda task: task["entities"])
    assert look(team, batch)["spot_check"]["errors"] == 0
    assert len(team.lead.export()) == 40


@pytest.mark.parametrize("tail", [{"tail": {"start": 4, "end": 6}}, {}])
def test_one_note_excuses_one_relation(team, tail):
    configure(team, second_opinion_share=0)
    team.lead.post("labels/", {"name": "位于", "kind": "relation"})
    batch, three = make(team, 1), [*RIGHT, {"start": 7, "end": 8, "label": "LOC"}]
    team.a.submit(team.a.next(), three, [{"head": 0, "tail": end, "label": "位于"} for end in (1, 2)])
    note = {"start": 0, "end": 2, "relation": True, "guideline_fault": True} | tail
    submit(team.lead, team.lead.next(), three, notes=[note])
    check = look(team, batch)["spot_check"]
    assert (check["guideline_faults"], check["relation_errors"]) == (1, 1)


def test_an_upheld_appeal_replaces_a_later_fix_of_the_same_span(team):
    configure(team, second_opinion_share=0, max_error_rate=1)
    team.lead.post("labels/", {"name": "公司"})
    make(team, 1)
    team.a.work(WRONG), team.lead.work(RIGHT[:1])
    places = [{"document": team.project.documents.get().pk, "start": 0}]
    team.lead.post("quality/fixes/", {"wording": "青禾", "label": "公司", "places": places})
    (correction,) = team.a.get("corrections/")["results"]
    team.a.post(f"corrections/{correction['id']}/appeal/", {"reason": "是地名"})
    assert '<textarea name="ruling"' in page(team.lead, "corrections/")  # where Enter decides nothing
    team.lead.post(f"corrections/{correction['id']}/rule/", {"upheld": True})
    assert bare(team.lead.export()[0]["entities"]) == WRONG


def test_a_merge_of_two_changes_never_leaves_two_labels_on_a_span(team):
    own, base, theirs = (Answer([Span(0, 2, label)]) for label in ("ORG", "LOC", "公司"))
    assert three_way_merge(label_set(team.project), own, base, theirs).entities == own.entities


def test_rework_starts_where_a_checkers_correction_or_the_model_points(team):
    configure(team, second_opinion_share=0, spot_check_min=1, spot_check_share=0, dev_size=0)
    make(team, 5)
    team.a.work(RIGHT[:1])
    check = team.lead.next()
    _plain, doubted, right, _other = team.project.documents.exclude(pk=check["document"]["id"]).order_by("id")
    loc = team.project.labels.get(name="LOC").pk
    guesses = [
        {"start": 7, "end": end, "label": loc, "confidence": sure} for end, sure in ((8, 0.9), (9, 0.6))
    ]
    doubted.suggestions.create(source="model", entities=guesses)
    right.annotations.update(entities=[*right.final.entities, RIGHT[1] | {"label": loc}])
    team.lead.submit(check)
    tasks = team.a.work(only="rework")
    missed = {"start": 4, "end": 6, "label": "LOC", "why": "corrected"}
    assert (tasks[0]["document"]["id"], tasks[-1]["document"]["id"]) == (doubted.pk, right.pk)
    assert [task.get("hints") for task in tasks] == [
        [missed, {"start": 7, "end": 8, "label": "LOC", "why": "model"}],
        [missed],
        [missed],
        None,
    ]


def test_a_missed_wording_is_no_hint_inside_a_longer_entity(team):
    configure(team, second_opinion_share=0, spot_check_min=1, spot_check_share=0, dev_size=0)
    make(team, 3)
    team.a.work(RIGHT[:1])
    check = team.lead.next()
    _plain, longer = team.project.documents.exclude(pk=check["document"]["id"]).order_by("id")
    longer.annotations.update(entities=[{"start": 3, "end": 6, "label": label_id(team, "LOC")}])
    team.lead.submit(check)
    assert [bool(task.get("hints")) for task in team.a.work(only="rework")] == [True, False]
