"""A lead opens a document from a list; and a person chooses their work, and hears what became of a question."""

from tests.annotator.helpers import configure, look, make, submit
from tests.cast import RIGHT, WRONG, bare, records


def open_(person, pk, **options):
    return person.post(f"documents/{pk}/open/", **options)


def test_a_correction_counts_at_once_keeps_a_fix_made_meanwhile_and_can_be_undone(team):
    team.lead.upload(records(1, entities=RIGHT), use="annotations")
    pk = team.project.documents.get().pk
    open_(team.a, pk, status=403)
    mine, theirs = open_(team.lead, pk), open_(team.admin, pk)
    assert (mine["purpose"], mine["locked"], bare(mine["entities"])) == ("correct", False, RIGHT)
    assert team.lead.next() is None  # a look leaves nothing in the queue
    team.lead.post(f"documents/{pk}/undo-correction/", status=409)
    submit(team.admin, theirs, RIGHT[:1])
    added = {"start": 7, "end": 8, "label": "LOC"}
    for _twice in range(2):
        assert submit(team.lead, mine, [*RIGHT, added]) == {"next": None}
    (record,) = team.lead.export()
    assert (bare(record["entities"]), record["review"]) == ([RIGHT[0], added], "imported")
    assert team.project.documents.get().annotations.count() == 3
    assert open_(team.admin, pk)["may_undo"]
    team.admin.post(f"documents/{pk}/undo-correction/", status=204)
    assert bare(team.lead.export()[0]["entities"]) == RIGHT[:1]
    logged = [entry["action"] for entry in team.admin.get("audit/")["results"]]
    assert (logged.count("document.corrected"), logged.count("correction.undone")) == (2, 1)


def test_a_look_at_an_unlabelled_document_leaves_it_in_the_pool(solo):
    solo.upload(records(3))
    first, second, _third = solo.project.documents.order_by("id").values_list("pk", flat=True)
    looked_at, labelled = open_(solo, first), open_(solo, second)
    queued = submit(solo, labelled)["next"]
    assert (queued["document"]["id"], open_(solo, first)["id"]) == (first, queued["id"])
    submit(solo, queued)
    assert solo.submit(looked_at, WRONG, status=409)["code"] == "task_taken"
    assert [bare(record["entities"]) for record in solo.export()] == [RIGHT, RIGHT]


def test_work_under_a_gate_is_only_shown_and_gold_not_at_all(team):
    configure(team, second_opinion_share=0)
    batch = make(team, 2)
    task = team.a.next()
    submit(team.a, task)
    shown = open_(team.lead, task["document"]["id"])
    assert (shown["locked"], bare(shown["entities"])) == (True, RIGHT)
    assert team.lead.submit(shown, WRONG, status=409)["code"] == "task_locked"
    assert look(team, batch)["tasks"] == {"done": 1, "total": 2}
    team.admin.upload([{"text": "鹦鹉螺号停在舟山"}], split="gold")
    open_(team.admin, team.project.documents.get(split="gold").pk, status=404)


def test_an_answer_is_hidden_from_a_lead_who_has_given_the_other_opinion(team):
    make(team, 2, "pilot")
    task = team.a.next()
    submit(team.a, task)
    own = open_(team.lead, task["document"]["id"])
    assert (own["purpose"], own["blind"], own["entities"]) == ("label", True, [])
    submit(team.lead, own, WRONG)
    shown = open_(team.lead, task["document"]["id"])
    assert (shown["withheld"], shown["entities"]) == (True, [])


def test_a_lead_who_labels_a_questioned_task_gets_its_marks_and_the_asker_hears(team):
    configure(team, second_opinion_share=0)
    make(team, 3)
    asked = team.a.next()
    team.a.call("put", f"/tasks/{asked['id']}/draft/", {"entities": WRONG, "version": 0})
    other = team.a.post(f"/tasks/{asked['id']}/question/", {"text": "算机构吗"})["next"]
    team.lead.post(f"questions/{asked['id']}/", {"action": "label", "answer": "算"})
    assert bare(team.lead.next()["draft"]["entities"]) == WRONG
    (reply,) = team.a.get("queue/")["replies"]
    assert (reply["text"], reply["answer"], reply["outcome"]) == ("算机构吗", "算", "labelled")
    team.a.post("replies/seen/", {"last": reply["id"]})
    assert team.a.get("queue/")["replies"] == []

    # One's own work is in the order of its submits, whenever it was first handed out or later revised.
    third = team.a.post(f"/tasks/{other['id']}/question/", {"text": "？"})["next"]
    team.lead.post(f"questions/{other['id']}/", {"answer": "！"})
    submit(team.a, submit(team.a, third)["next"])
    team.a.call("put", f"/tasks/{third['id']}/draft/", {"entities": [], "version": 0})
    latest, earlier = team.a.get("work/")["results"]
    assert (latest["id"], earlier["id"]) == (other["id"], third["id"])
    assert latest["labels"] == [{"label": "ORG", "count": 1}, {"label": "LOC", "count": 1}]
    assert [row["id"] for row in team.a.get(f"work/?before={other['id']}")["results"]] == [third["id"]]


def test_a_person_can_put_one_kind_of_work_first(team):
    configure(team, second_opinion_share=0)
    team.admin.post("members/", {"username": "b", "role": "checker"})
    make(team, 2, pool=4)
    team.a.work()
    team.lead.post("batches/", {"size": 2})
    held = team.b.next()
    assert (held["purpose"], team.b.get("queue/")["kinds"]) == ("check", {"check": 2, "label": 2})
    task = team.b.post("next/?kind=label")
    assert (task["purpose"], team.lead.next()["id"]) == ("label", held["id"])
    purposes = []
    while task := team.b.post(f"/tasks/{task['id']}/submit/?kind=label", {"entities": RIGHT})["next"]:
        purposes.append(task["purpose"])
    assert purposes == ["label", "check"]


def test_a_second_look_shows_a_correction_made_since_the_first(team):
    team.lead.upload(records(1, entities=RIGHT), use="annotations")
    pk = team.project.documents.get().pk
    open_(team.lead, pk)
    submit(team.admin, open_(team.admin, pk), RIGHT[:1])
    assert bare(open_(team.lead, pk)["entities"]) == RIGHT[:1]
