"""A planted string must get no further than the gold batch and an admin's export."""

import pytest
from django.db.models import Q

from annotator.corpus.models import Document
from annotator.corpus.splits.hold_out import hold_near_duplicates
from annotator.corpus.splits.model_input import take_snapshot
from annotator.corpus.splits.training_data import dev_set, learnable, training_examples
from annotator.projects.models import AuditEntry, Project
from annotator.web.errors import Conflict
from annotator.web.files import local_path
from tests.cast import RIGHT, records

PLANTED = "鹦鹉螺"
GOLD = {"id": "same", "text": f"青禾位于合肥{PLANTED} Nautilus 7", "entities": RIGHT}
COPIES = [
    GOLD,
    {"text": f"\u200b青禾位于 合肥，{PLANTED}　ＮＡＵＴＩＬＵＳ７", "entities": RIGHT, "split": "dev"},
]


def assert_sealed(person):
    project = Project.objects.get(pk=person.project.pk)
    places = {
        "training": list(learnable(project).values_list("text")),
        "tuning": list(dev_set(project).values_list("text")),
        "snapshot": local_path(take_snapshot(project).file).read_text(encoding="utf-8"),
        "search": person.get("documents/"),
        "page": person.client.get(f"/projects/{project.pk}/documents/").text,
        "rule trial": person.post("rules/try/", {"label": "ORG", "pattern": "合肥"}),
        "queue": person.work(),
        "export": person.export(),
        "full export": person.export("all"),
    }
    assert [place for place, shown in places.items() if PLANTED in str(shown)] == []
    assert all(
        "青禾" in str(places[place]) for place in ("training", "snapshot", "search", "queue", "export")
    )


@pytest.mark.parametrize("use", ["annotations", "suggestions"])
@pytest.mark.parametrize("gold_first", [True, False])
def test_imported_gold_and_its_copies_stay_sealed(solo, gold_first, use):
    uploads = [
        lambda: solo.upload([GOLD], use="annotations", split="gold"),
        lambda: (solo.upload(COPIES, use=use), solo.next()),
    ]
    for upload in uploads if gold_first else uploads[::-1]:
        upload()
    solo.upload(records(9, entities=RIGHT), use="annotations")
    solo.upload("青禾位于合肥，还没标。", "more.txt")
    assert_sealed(solo)
    assert [record["text"] for record in solo.export("gold")] == [GOLD["text"]]


def test_drawn_gold_is_seen_only_in_its_batch(team):
    team.lead.upload([GOLD, GOLD | {"id": "copy"}])
    team.lead.post("batches/", {"size": 5, "kind": "gold"}, status=403)
    assert team.admin.post("batches/", {"size": 5, "kind": "gold"})["size"] == 1
    assert [task["entities"] for task in team.a.work() + team.b.work()] == [[], []]
    team.lead.upload(records(9, entities=RIGHT), use="annotations")
    team.lead.upload("青禾位于合肥，还没标。", "more.txt")
    team.lead.post("batches/", {"size": 5})
    assert_sealed(team.lead)
    team.lead.get("export/?scope=gold", status=403)
    assert len(team.admin.export("gold")) == AuditEntry.objects.filter(action="export.gold").count() == 1


@pytest.mark.parametrize("split", ["gold", "dev"])
@pytest.mark.parametrize("follower", [{"text": GOLD["text"]}, {"text": "同一个病人", "meta": {"病人": 1}}])
def test_the_door_holds_even_if_a_copy_or_a_group_was_not_moved(solo, split, follower):
    solo.call("patch", "", {"settings": {"group_key": "病人"}})
    solo.upload([GOLD | {"meta": {"病人": 1}}], split=split)
    solo.upload([follower, {"text": "无关的文本"}])
    Document.objects.exclude(key=GOLD["id"]).update(split="pool")
    assert [each.text for each in learnable(Project.objects.get())] == ["无关的文本"]


def test_the_door_waits_for_the_search_and_stays_shut_to_what_arrives_meanwhile(solo):
    solo.upload([GOLD, {"text": f"据报道，{GOLD['text']}"}, {"text": "无关的文本"}])
    Document.objects.filter(key=GOLD["id"]).update(split="gold")
    with pytest.raises(Conflict, match="has not ended"):
        training_examples(Project.objects.get(), Q())
    hold_near_duplicates(Project.objects.get())
    reading = learnable(Project.objects.get())
    solo.project.documents.create(
        origin=solo.project.imports.get(), text=f"又讯：{GOLD['text']}", fingerprint=1
    )
    assert [each.text for each in reading] == ["无关的文本"]


def test_a_lead_cannot_import_gold_or_read_such_a_job(team):
    assert team.lead.upload([GOLD | {"split": "gold"}])["error"]["code"] == "gold_needs_admin"
    team.lead.get(f"/jobs/{team.admin.upload([GOLD], split='gold')['id']}/", status=404)


def test_a_fifth_goes_to_dev_until_it_is_full_and_copies_follow(solo):
    solo.call("patch", "", {"settings": {"dev_size": 110}})
    solo.upload(records(500, entities=RIGHT), use="annotations")
    assert 80 <= Document.objects.filter(split="dev").count() <= 110
    solo.upload(
        [
            record | {"id": f"more-{n}", "text": record["text"] + "续"}
            for n, record in enumerate(records(500, entities=RIGHT))
        ],
        use="annotations",
    )
    assert Document.objects.filter(split="dev").count() == 110
    solo.upload(Document.objects.filter(split="dev").first().text, "copy.txt")
    assert Document.objects.latest("id").split == "dev"


def test_by_default_gold_leaves_most_of_the_pool(solo):
    solo.upload(records(50))
    url = f"/projects/{solo.project.pk}/batches/"
    assert solo.client.get(url, {"kind": "gold"}).context["form"].initial["size"] == 10
    warnings = [solo.client.get(url + "odds/", {"kind": "gold", "size": size}).text for size in (25, 26)]
    assert ["takes most" in text for text in warnings] == [False, True]
    assert solo.post("batches/", {"kind": "gold"})["size"] == 10
