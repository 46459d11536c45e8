"""Categories, through the editor's API and every gate."""

from tests.annotator.helpers import configure, look, make, submit
from tests.cast import RIGHT, records, run_queued_jobs

KINDS = ("入院", "出院", "病程")


def add_kinds(person, **details):
    for name in KINDS:
        person.post("labels/", {"name": name, "kind": "category", "group": "类型"} | details)


def work(person, categories, only=None):
    done, task = [], person.next()
    while task and only in (None, task["purpose"]):
        done.append(task)
        task = submit(person, task, categories=categories(task) if callable(categories) else categories)[
            "next"
        ]
    return done


def test_a_group_allows_one_or_several_and_can_be_required(solo):
    solo.upload(records(3))
    assert "categories" not in solo.next()
    add_kinds(solo, required=True)
    for name in ("急", "重"):
        solo.post("labels/", {"name": name, "kind": "category"})
    task = solo.next()
    assert (task["categories"], task["required_groups"]) == ([], ["类型"])
    path = f"/tasks/{task['id']}/"
    for categories, code in (
        (["急"], "category_required"),
        (["入院", "出院"], "too_many_categories"),
        (["ORG"], "unknown_label"),
        ("", "wrong_type"),
    ):
        assert (
            solo.post(f"{path}submit/", {"entities": [], "categories": categories}, status=400)["code"]
            == code
        )
    solo.call("put", f"{path}draft/", {"entities": [], "categories": ["急"], "version": 0})
    assert solo.next()["draft"]["categories"] == ["急"]
    submit(solo, task, categories=["重", "入院", "急"])
    assert set(solo.export()[0]["categories"]) == {"入院", "急", "重"}

    ids = {label["name"]: label["id"] for label in solo.get("labels/")["results"]}
    assert solo.call("delete", f"labels/{ids['急']}/", status=409)["code"] == "label_in_use"
    solo.call("delete", f"labels/{ids['急']}/", {"merge_into": ids["重"]})
    assert set(solo.export()[0]["categories"]) == {"入院", "重"}
    solo.call("patch", f"labels/{ids['出院']}/", {"multiple": True})
    submit(solo, solo.next(), categories=["入院", "病程"])


def test_a_program_that_says_nothing_of_categories_erases_none_and_vouches_for_none(team):
    configure(team, second_opinion_share=0, dev_size=0)
    add_kinds(team.lead, required=True)
    batch = make(team, 2)
    first = team.a.next()
    second = submit(team.a, first, categories=["入院"])["next"]
    submit(team.a, first, RIGHT[:1])
    submit(team.a, first)
    submit(team.a, second)
    team.lead.work()
    assert look(team, batch)["state"] == "accepted"
    found = {record["text"]: record for record in team.lead.export()}
    kept, unsaid = (found[task["document"]["text"]] for task in (first, second))
    assert (kept["categories"], "unknown_labels" in kept) == (["入院"], False)
    assert (unsaid.get("categories", []), set(unsaid["unknown_labels"])) == ([], set(KINDS))


def test_gates_count_categories_apart_and_an_appeal_restores_one(team):
    configure(team, second_opinion_share=0, spot_check_min=2)
    add_kinds(team.lead)
    batch = make(team, 4)
    work(team.a, ["入院"])
    task = team.lead.next()
    note = {"category": "出院", "reason": "slip"}
    submit(team.lead, submit(team.lead, task, categories=["出院"], notes=[note])["next"], categories=["入院"])
    shown = look(team, batch)
    check = shown["spot_check"]
    assert (shown["state"], shown["verdicts"][0]["failed"]) == ("returned", ["categories"])
    assert (check["errors"], check["categories"], check["category_errors"]) == (0, 2, 1)
    (correction,) = team.a.get("corrections/")["results"]
    assert [correction[name] for name in ("category_before", "category_after", "reason")] == [
        "入院",
        "出院",
        "slip",
    ]
    team.a.post(f"corrections/{correction['id']}/appeal/", {"reason": "首页写着入院"})
    team.admin.post(f"corrections/{correction['id']}/rule/", {"upheld": True})
    assert all(task["categories"] == ["入院"] for task in work(team.a, ["入院"]))
    work(team.lead, ["入院"])
    assert [record["categories"] for record in team.lead.export()] == [["入院"]] * 4


def test_a_pilot_judges_categories_too_and_their_disputes_are_adjudicated(team):
    add_kinds(team.lead)
    batch = make(team, 6, "pilot")
    work(team.a, ["入院"])
    work(team.b, lambda task: ["出院" if task["document"]["id"] % 2 else "入院"])
    agreement = look(team, batch)["agreement"]
    assert (agreement["f1"], agreement["categories"]["f1"]) == (1, 0.5)
    task = team.lead.next()
    assert (task["categories"], task["entities"] != []) == ([], True)
    assert task["category_disputes"] == [{"label": "入院", "votes": 1}, {"label": "出院", "votes": 1}]
    assert len(work(team.lead, ["病程"], "adjudicate")) == 3
    assert sorted(record["categories"] for record in team.lead.export()) == [["入院"]] * 3 + [["病程"]] * 3
    assert team.lead.get("pilot/")["rounds"][0]["conclusion"] == "ambiguous"


def test_choosing_a_category_in_older_work_answers_its_whole_group(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    add_kinds(solo)
    solo.post("labels/", {"name": "急", "kind": "category"})
    submit(solo, solo.post(f"documents/{solo.project.documents.get().pk}/open/"), categories=["入院"])
    assert solo.export()[0]["unknown_labels"] == ["急"]


def test_a_backfilled_category_takes_the_place_of_its_rival_and_nothing_else_removes_that(team):
    configure(team, spot_check_min=3, quick_learner=False)
    add_kinds(team.lead)
    team.lead.upload(records(3, entities=RIGHT, categories=["入院"], split="pool"), use="annotations")
    team.lead.post("labels/", {"name": "手术", "kind": "category", "group": "类型"})
    team.lead.post("backfill/", {"every": True})
    run_queued_jobs()
    task = team.a.next()
    assert set(task["editable_labels"]) == {*KINDS, "手术"}
    for categories in (["手术"], [], None):
        task = submit(team.a, task, categories=categories)["next"]
    assert len(work(team.lead, lambda task: task["categories"])) == 3
    found = [(record["categories"], record.get("unknown_labels")) for record in team.lead.export()]
    assert found == [(["手术"], None), (["入院"], None), (["入院"], ["手术"])]
