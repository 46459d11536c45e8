"""The guideline, adjudication and its hard cases, and the tests that people take on them."""

import pytest

from annotator.corpus.models import Annotation
from annotator.workflow.models import Task
from tests.annotator.helpers import configure, look, make, page, press, submit
from tests.cast import RIGHT, WRONG, Person, bare


def newcomer(team, name="new"):
    person = Person(name)
    person.project = team.project
    team.admin.post("members/", {"username": name})
    return person


@pytest.fixture
def settled(team):
    """Six adjudicated documents, four of them hard cases, and a new batch."""
    configure(team, dev_size=0, known_answer_share=0, second_opinion_share=0)
    make(team, 6, "pilot", pool=16)
    team.a.work(), team.b.work(WRONG)
    for _case in range(4):
        submit(team.lead, team.lead.next(), hard_case={"note": "青禾是公司"})
    team.lead.work()
    team.lead.post("batches/", {"size": 10})
    return team


def test_annotators_are_shown_what_changed_and_annotations_record_the_version(team):
    assert team.a.get("guideline/")["version"] == 0
    template = page(team.lead, "guideline/edit/")
    assert (template.count("✓"), template.count("✗")) == (5, 5)
    team.a.post("guideline/", {"text": "x"}, status=403)
    team.lead.post("guideline/", {"text": "# 规范\n只标名称\n\n<script>x</script> [x](javascript:x)"})
    shown = team.a.get("guideline/")
    assert ("<h1>规范" in shown["changes_html"], "<script" in shown["html"], "href" in shown["html"]) == (
        True,
        False,
        False,
    )
    team.a.post("guideline/seen/")
    assert team.a.get("guideline/")["changes_html"] is None
    make(team, 2)
    team.a.work(limit=1)
    press(team.lead, "guideline/edit/", text="# 规范\r\n代词也标", based_on=1)
    assert "published version 2" in press(team.admin, "guideline/edit/", text="mine", based_on=1)
    changes = team.a.get("guideline/")["changes_html"]
    assert ("<del>只标名称" in changes, "<ins>代词也标" in changes, "规范" in changes) == (True, True, False)
    team.a.work()
    assert list(Annotation.objects.order_by("id").values_list("guideline_version", flat=True)) == [1, 2]


def test_a_conflict_shows_the_other_leads_edit_and_keeps_both_and_blanks_are_refused(team):
    team.lead.post("guideline/", {"text": "甲\n乙\n丙"})
    team.lead.post("guideline/", {"text": "甲\n乙二\n丙\n他的规则", "based_on": 1})
    shown = press(team.admin, "guideline/edit/", text="我的规则\r\n甲\r\n乙一\r\n丙", based_on=1)
    assert ("<ins>他的规则" in shown, 'data-warn-unsaved="changed"' in shown) == (True, True)
    assert ">\n我的规则\n甲\n乙二\n乙一\n丙\n他的规则</textarea>" in shown
    assert 'name="based_on" value="2"' in shown
    assert "is empty" in press(team.admin, "guideline/edit/", text=" \r\n\u3000", based_on=2)
    assert team.lead.post("guideline/", {"text": " \n"}, status=400)["code"] == "blank"
    assert team.project.guidelines.count() == 2


def test_a_dispute_has_what_all_agree_on_and_a_weighted_proposal(team):
    newcomer_ = newcomer(team, "c")
    make(team, 3, "pilot", people=["a", "b", "c"])
    assert team.lead.next() is None
    team.a.work(), team.b.work(), newcomer_.work([RIGHT[0], RIGHT[1] | {"end": 7}])
    dispute = team.lead.next()
    (only,) = dispute["disputes"]
    assert bare(dispute["entities"]) == RIGHT[:1]
    assert [
        (bare(each["entities"])[0]["end"], each["votes"], each["proposed"]) for each in only["options"]
    ] == [(6, 2, True), (7, 1, False)]


def test_a_lead_who_took_part_may_adjudicate_and_the_report_says_so(team):
    batch = make(team, 2, "pilot")
    team.a.work(WRONG), team.lead.work()
    assert look(team, batch)["self_adjudicated"] == 2


def test_dev_and_gold_never_become_hard_cases(team):
    make(team, 1, "gold")
    team.a.work(), team.b.work(WRONG)
    dispute = team.lead.next()
    assert dispute["may_be_hard_case"] is False
    team.lead.post(f"/tasks/{dispute['id']}/submit/", {"entities": RIGHT, "hard_case": {}}, status=409)
    team.lead.submit(dispute)
    team.lead.post("hard-cases/", {"document": dispute["document"]["id"]}, status=404)


def test_a_newcomer_qualifies_with_instant_feedback(settled):
    assert [case["note"] for case in settled.a.get("guideline/")["hard_cases"]] == ["青禾是公司"] * 4
    assert page(settled.lead, "guideline/").count("Make it a hard case") == 2
    assert settled.a.next()["purpose"] == "label"
    person, revisions = newcomer(settled), Annotation.objects.count()
    task = person.next()
    assert (task["purpose"], task["entities"], person.get("guideline/")["hard_cases"]) == ("qualify", [], [])
    reply = person.submit(task, RIGHT[:1])
    assert (reply["feedback"]["right"], bare(reply["feedback"]["entities"]), reply["feedback"]["passed"]) == (
        False,
        RIGHT,
        None,
    )
    assert person.submit(task)["feedback"]["f1"] == pytest.approx(2 / 3)  # a second answer changes nothing
    assert len(person.work(only="qualify")) == 3
    assert (person.next()["purpose"], Annotation.objects.count()) == ("label", revisions)


def test_one_who_fails_waits_for_a_lead(settled):
    person = newcomer(settled)
    assert len(person.work(WRONG)) == 4
    assert person.get("queue/")["empty"]["code"] == "not_qualified"
    assert "did not qualify" in page(settled.lead, "")
    press(settled.lead, "quality/people/qualification/", username="new")
    assert len(person.work(WRONG)) == 4
    settled.lead.post("people/qualification/", {"username": "new", "admit": True})
    assert person.next()["purpose"] == "label"


def test_known_answers_look_like_work_and_change_no_document(settled, monkeypatch):
    configure(settled, known_answer_share=0.5, qualification_cases=0)
    monkeypatch.setattr("annotator.workflow.tasks.qualification.random.random", lambda: 0)
    before = settled.lead.export()
    assert [task["purpose"] for task in newcomer(settled).work(WRONG)] == ["label"] * 12
    assert not Task.objects.filter(purpose="known", document__hard_case__isnull=False).exists()
    row = next(row for row in settled.lead.get("people/")["results"] if row["username"] == "new")
    assert (row["known_answers"], settled.lead.export()) == ({"documents": 2, "f1": 0}, before)
