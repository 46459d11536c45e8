"""Two projects that need more than flat spans, from the editor to what their users take away."""

import csv
import io
from zipfile import ZipFile

from django.core.files.uploadedfile import SimpleUploadedFile
from playwright.sync_api import expect

from annotator.learning.schedule import Schedule
from tests.annotator.helpers import NEGATED, configure
from tests.browser.gestures import drag, keys, mark, middle, select, spans, spot, submit
from tests.cast import run_queued_jobs

PARTS = "肺胃肝肾肠咽鼻耳"
KINDS = ("入院记录", "出院记录")


def record(kind, negated, part, other):
    """Such as 入院记录否认肺炎，累及胃. The disease holds a body part, and is related to the other one."""
    values = {"否定": "是" if negated else "否", "ICD": f"K{PARTS.index(part)}"}
    return {
        "text": f"{kind}{'否认' if negated else '确诊'}{part}炎，累及{other}",
        "entities": [
            {"start": 6, "end": 7, "label": "部位"},
            {"start": 6, "end": 8, "label": "疾病", "attributes": values},
            {"start": 11, "end": 12, "label": "部位"},
        ],
        "relations": [{"head": 1, "tail": 2, "label": "累及"}],
        "categories": [kind],
    }


def marks(found):
    entities = [(*span, e.get("attributes")) for span, e in zip(spans(found), found["entities"], strict=True)]
    ends = [[entities[link[end]][:3] for end in ("head", "tail")] for link in found["relations"]]
    return sorted(entities, key=lambda each: each[:3]), ends, found["categories"]


def test_medical_records_pass_a_teams_gates_and_a_model_learns_all_of_them(
    team, editor, settings, tiny_encoder
):
    settings.ENCODER = str(tiny_encoder)
    for label, name in zip(team.lead.get("labels/")["results"], ("疾病", "部位"), strict=True):
        team.lead.call("patch", f"labels/{label['id']}/", {"name": name})
    for attribute in (NEGATED, {"name": "ICD", "kind": "code", "key": "c"}):
        team.lead.post("attributes/", attribute | {"labels": ["疾病"]})
    codes = "".join(f"K{n},{part}炎\n" for n, part in enumerate(PARTS))
    file = SimpleUploadedFile("icd.csv", codes.encode())
    team.lead.post("codes/", {"attribute": "ICD", "file": file}, format="multipart")
    team.lead.post("labels/", {"name": "累及", "kind": "relation"})
    for kind in KINDS:
        team.lead.post("labels/", {"name": kind, "kind": "category", "group": "类型", "required": True})
    pairs = [(part, other) for part in PARTS for other in PARTS if part != other]
    by_hand, unseen, *others = [record(KINDS[n % 2], n % 3 < 2, *pair) for n, pair in enumerate(pairs)]
    team.lead.upload(others, use="annotations")
    team.lead.upload([{"text": by_hand["text"]}])
    configure(team, second_opinion_share=0, feedback_random=0, near_duplicate=1)
    team.lead.post("batches/", {"size": 1})

    page = editor(team.a)
    mark(page, 6, 7, "2"), mark(page, 11, 12, "2"), mark(page, 6, 8, "1")
    keys(page, "x", "c", "Enter")
    drag(page, middle(page.locator(".tag", has_text="ICD:K0")), spot(page, 11, "left"))
    keys(page, "Escape", "4")
    submit(page)
    page = editor(team.lead)
    keys(page, "3")
    expect(page.locator(".correction legend")).to_have_text("出院记录 入院记录")
    submit(page)
    (batch,) = team.lead.get("batches/")["results"]
    assert (batch["verdicts"][0]["failed"], batch["spot_check"]["errors"]) == (["categories"], 0)
    team.lead.post(f"batches/{batch['id']}/override/", {"reason": "已改正"})
    assert marks(team.lead.export()[-1]) == marks(by_hand)

    rates = {"encoder_rate": 1e-3, "head_rate": 1e-2}  # for an encoder that starts from nothing
    team.admin.post("retrain/", {"recipe": rates})
    run_queued_jobs()
    (found,) = team.admin.post("predict/", {"texts": [unseen["text"]], "store": False})["results"]
    assert marks(found) == marks(unseen)

    team.lead.upload([{"text": unseen["text"]}])
    configure(team, quick_learner=False, dev_size=0)
    team.lead.post("batches/", {"size": 1})
    Schedule().look()
    run_queued_jobs()
    page = editor(team.a)
    expect(page.locator(".relation")).to_have_text("累及 · suggestion")
    expect(page.locator(".tag", has_text="否定:是?")).to_be_visible()
    expect(page.locator(".categories .suggested")).to_contain_text("出院记录")


def test_two_events_in_one_sentence_each_keep_their_own_price(solo, editor):
    for name in ("收购", "金额"):
        solo.post("labels/", {"name": name})
    for name, tail in (("标的", "ORG"), ("价格", "金额")):
        solo.post("labels/", {"name": name, "kind": "relation", "heads": ["收购"], "tails": [tail]})
    page = editor(solo, "以三亿收购蓝湾，以五亿收购青禾。")
    for start in (0, 8):
        mark(page, start + 3, start + 5, "3")
        for role, at in (("标的", 5), ("价格", 1)):
            page.get_by_role("button", name=f"+ {role}").click()
            select(page, start + at, start + at + 2)
    submit(page)
    with ZipFile(
        io.BytesIO(solo.client.get(f"/api/v1/projects/{solo.project.pk}/export/?format=graph").getvalue())
    ) as graph:
        edges = list(csv.DictReader(io.StringIO(graph.read("edges.csv").decode("utf-8-sig"))))
    events = {}
    for edge in edges:
        events.setdefault(edge[":START_ID"], {})[edge[":TYPE"]] = edge["tail"]
    assert list(events.values()) == [{"标的": "蓝湾", "价格": "三亿"}, {"标的": "青禾", "价格": "五亿"}]
