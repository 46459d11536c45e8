from concurrent.futures import ThreadPoolExecutor
from datetime import timedelta

import pytest
from django.db import connection
from django.utils import timezone

from annotator.corpus.models import Annotation
from annotator.projects.models import Project
from annotator.workflow.batches.create import open_batch
from annotator.workflow.models import Assignment, Task
from tests.annotator.helpers import start_batch
from tests.cast import RIGHT, WRONG, Person, bare, records


def expire_leases():
    Task.objects.filter(state="open").update(lease_ends=timezone.now() - timedelta(seconds=1))


def test_a_lease_survives_a_reload_and_then_expires(team):
    start_batch(team, 1, second_opinion_share=0)
    task = team.a.next()
    assert team.a.next() == task
    assert (team.b.next(), team.b.get("queue/")["empty"]["code"]) == (None, "held_by_others")
    expire_leases()
    assert team.b.next()["id"] == task["id"]


def test_a_late_submit_counts_and_the_other_is_kept_as_a_draft(team):
    start_batch(team, 1, second_opinion_share=0)
    task = team.a.next()
    expire_leases()
    team.b.next()
    team.a.submit(task)
    assert team.b.submit(task, WRONG, status=409)["code"] == "task_taken"
    assert Annotation.objects.get().author == team.a.user
    assert len(Assignment.objects.get(user=team.b.user).draft["entities"]) == 1


def test_a_second_opinion_is_blind_and_goes_to_someone_else(team):
    start_batch(team, 1)
    first = team.a.next()
    assert (bare(first["entities"]), team.a.submit(first)["next"]) == (RIGHT, None)
    second = team.b.next()
    assert (second["document"], second["purpose"], second["entities"]) == (first["document"], "label", [])
    team.b.submit(first, status=404)


def test_a_submit_sent_twice_is_stored_once(solo):
    solo.upload(records(3))
    task = solo.next()
    assert solo.submit(task) == solo.submit(task)
    assert Annotation.objects.count() == 1


def test_an_author_may_revise_until_the_sample_is_drawn(team):
    start_batch(team, 2, second_opinion_share=0)
    first = team.a.next()
    last = team.a.submit(first, WRONG)["next"]
    team.a.submit(first, RIGHT)
    team.a.submit(last)
    assert team.a.submit(first, WRONG, status=409)["code"] == "task_locked"
    assert [bare(task["entities"]) for task in team.lead.work()] == [RIGHT, RIGHT]


@pytest.mark.parametrize(
    ("entities", "code"),
    [
        (None, "wrong_type"),
        ([{"start": 0, "end": 99, "label": "ORG"}], "span_outside_text"),
        ([{"start": 0, "end": 1, "label": "NOPE"}], "unknown_label"),
        ([RIGHT[0], {"start": 1, "end": 3, "label": "LOC"}], "overlap"),
    ],
)
def test_a_bad_answer_is_refused_and_the_task_stays(solo, entities, code):
    solo.call("patch", "", {"settings": {"allow_overlaps": False}})
    solo.upload(records(1))
    task = solo.next()
    assert solo.submit(task, entities, status=400)["code"] == code
    assert solo.next() == task


@pytest.mark.django_db(transaction=True)
@pytest.mark.parametrize("mode", ["team", "solo"])
def test_people_at_once_never_share_a_task(team, mode):
    type(team.project).objects.update(mode=mode)
    people = [team.a, team.b, Person("c"), Person("d")]
    for person in people[2:]:
        person.project = team.project
        team.admin.post("members/", {"username": person.user.username})
    team.lead.upload(records(60))
    if mode == "team":
        team.lead.post("batches/", {"size": 60})

    def work(person):
        try:
            return [task["id"] for task in person.work()]
        finally:
            connection.close()

    with ThreadPoolExecutor(4) as pool:
        ids = [task for done in pool.map(work, people) for task in done]
    assert len(ids) == len(set(ids)) == Annotation.objects.count() >= 60
    assert len([record for record in team.lead.export("all") if record["entities"]]) == 60


def test_a_checker_may_check_two_questions_about_one_document(team):
    team.lead.upload(records(1))
    label, document = team.project.labels.first().pk, team.project.documents.get()
    spans = [{"start": start, "end": start + 2, "label": label} for start in (0, 4)]
    tasks = [Task(document=document, purpose="verify", focus=[span]) for span in spans]
    open_batch(Project.objects.get(), "questions", tasks, creator=None)
    assert len(team.a.work([])) == 2
    assert len(team.lead.work([])) == 2


def test_a_document_older_than_a_label_is_no_precedent_for_leaving_a_wording_out(solo):
    solo.upload([{"text": "青禾不是青禾", "entities": RIGHT[:1]}], use="annotations")
    solo.upload(records(1))
    route = f"/tasks/{solo.next()['id']}/wording/?q=青禾"
    assert solo.get(route)["unlabelled"] == 1
    solo.post("labels/", {"name": "JOB"})
    assert solo.get(route)["unlabelled"] == 0


def test_only_a_relation_that_the_document_came_with_may_join_other_labels(solo):
    forward, back = ([{"head": head, "tail": 1 - head, "label": "in"}] for head in (0, 1))
    solo.post("labels/", {"name": "in", "kind": "relation", "heads": ["ORG"], "tails": ["LOC"]})
    solo.upload([{"text": "青禾位于合肥"}, {"text": "蓝湾位于苏州", "entities": RIGHT, "relations": back}])
    task = solo.next()
    assert solo.submit(task, RIGHT, back, status=400)["code"] == "relation_ends"
    solo.submit(solo.submit(task, RIGHT, forward)["next"], RIGHT, back)


@pytest.mark.parametrize(("label", "unknown"), [("LOC", ["PER"]), ("PER", None)])
def test_revising_covers_a_newer_label_only_if_it_is_marked(solo, label, unknown):
    solo.upload(records(1))
    (task,) = solo.work()
    solo.post("labels/", {"name": "PER"})
    solo.submit(task, [*RIGHT, {"start": 7, "end": 8, "label": label}])
    assert solo.export()[0].get("unknown_labels") == unknown


def test_a_label_added_while_a_task_is_open_is_unknown_there(solo):
    solo.upload(records(1))
    task, shown = solo.next(), [label["id"] for label in solo.get("labels/")["results"]]
    solo.post("labels/", {"name": "PER"})
    solo.post(f"/tasks/{task['id']}/submit/", {"entities": RIGHT, "covered": shown})
    assert solo.export()[0]["unknown_labels"] == ["PER"]


def test_a_spot_check_leaves_a_newer_label_to_backfill(team):
    start_batch(team, 4)
    team.a.work(), team.b.work()
    team.lead.post("labels/", {"name": "PER"})
    assert len(team.lead.work()) == 3
    assert [record.get("unknown_labels") for record in team.lead.export()] == [["PER"]] * 4


def test_an_author_cannot_bring_an_excluded_document_back(team):
    start_batch(team, 20)
    own = {task["document"]["id"]: task for task in team.a.work()}
    second = team.b.next()
    team.b.post(f"/tasks/{second['id']}/question/", {"text": "乱码"})
    team.lead.post(f"questions/{second['id']}/", {"action": "exclude"})
    assert team.a.submit(own[second["document"]["id"]], RIGHT[:1], status=409)["code"] == "task_locked"


def test_offsets_are_code_points_from_the_submit_to_the_export(solo):
    solo.upload([{"text": "😀𠮷在合肥"}])
    task = solo.next()
    refusal = solo.submit(task, [{"start": 5, "end": 7, "label": "LOC"}], status=400)  # in UTF-16 units
    solo.submit(task, [{"start": 3, "end": 5, "label": "LOC"}])
    ((entity,),) = [record["entities"] for record in solo.export()]
    assert (refusal["code"], task["document"]["text"][entity["start"] : entity["end"]]) == (
        "span_outside_text",
        "合肥",
    )


def test_a_review_keeps_attributes_and_relations_that_were_changed_while_it_was_open(team):
    def org(**attributes):
        return [RIGHT[0] | {"attributes": attributes}, RIGHT[1]]

    def links(*names):
        return [{"head": 0, "tail": 1, "label": name} for name in names]

    known = [
        {
            "text": "青禾位于合肥",
            "entities": org(size="small", state="open"),
            "relations": links("in", "near"),
        },
        {"text": "蓝湾位于厦门", "entities": org(size="big", state="shut"), "relations": links("of", "at")},
    ]
    team.lead.upload(known, use="annotations")
    document = team.project.documents.order_by("id").first()
    for _each in range(2):
        Task.objects.create(project=team.project, document=document, purpose="review")
    first, second = team.lead.next(), team.admin.next()
    team.lead.submit(first, org(size="big", state="open"), links("near", "of"))
    team.admin.submit(second, org(size="small", state="shut"), links("in", "near", "at"))
    merged = team.lead.export()[0]
    assert merged["entities"][0]["attributes"] == {"size": "big", "state": "shut"}
    assert sorted(link["label"] for link in merged["relations"]) == ["at", "near", "of"]


def test_a_review_keeps_a_fix_that_was_made_while_it_was_open(solo):
    solo.upload(records(1, entities=RIGHT), use="annotations")
    document = solo.project.documents.get()
    Task.objects.create(project=solo.project, document=document, purpose="review")
    review = solo.next()
    solo.post(
        "quality/fixes/",
        {"wording": "合肥", "label": "ORG", "places": [{"document": document.pk, "start": 4}]},
    )
    solo.submit(review, RIGHT[1:])
    assert bare(solo.export()[0]["entities"]) == [RIGHT[1] | {"label": "ORG"}]
