import hashlib
import io
import json
from zipfile import ZipFile

from tests.annotator.gold_texts import NEAR, OTHER, SECRET
from tests.cast import RIGHT, bare, records, run_queued_jobs

ODD = {
    "id": 7,
    "text": "蓝湾位于厦门",
    "meta": {"page": 3},
    "entities": [RIGHT[0] | {"attributes": {"否定": "是"}}, RIGHT[1]],
    "relations": [{"head": 0, "tail": 1, "label": "位于"}],
}


def freeze(person):
    job = person.post("snapshots/", {"note": "<b>first</b>"}, status=202)
    run_queued_jobs()
    return person.get(f"/jobs/{job['id']}/")["result"]["number"]


def file_of(person, number):
    return person.api.get(f"/api/v1/projects/{person.project.pk}/snapshots/{number}/file/").getvalue()


def test_a_snapshot_never_changes_and_two_can_be_compared(solo):
    solo.post("snapshots/", status=409)
    solo.upload(records(30, entities=RIGHT), use="annotations")
    solo.upload(
        [{"text": "绝密的测试句子", "entities": []}], use="annotations", split="gold", trust_anyway=True
    )
    first = file_of(solo, freeze(solo))
    solo.upload([ODD], use="annotations")
    solo.post("documents/delete/", {"q": "第1条", "confirm": 1})
    solo.post("documents/delete/", {"q": "第2条", "confirm": 1})
    run_queued_jobs()
    solo.upload([records(3)[2] | {"entities": RIGHT[:1]}], use="annotations")
    assert (freeze(solo), file_of(solo, 1)) == (2, first)
    shown, archive = solo.get("snapshots/1/"), ZipFile(io.BytesIO(first))
    assert shown["sha256"] == hashlib.sha256(first).hexdigest()
    for line in archive.read("SHA256SUMS").decode().splitlines():
        digest, name = line.split()
        assert hashlib.sha256(archive.read(name)).hexdigest() == digest
        assert "绝密" not in archive.read(name).decode()
    assert (shown["card"]["review"], shown["card"]["entities"]) == ({"imported": 30}, 60)
    assert "Imported as trusted, and not checked here: 30" in archive.read("README.md").decode()
    changes = solo.get("snapshots/1/compare/2/")
    assert [changes[kind]["ids"] for kind in ("added", "removed", "changed", "moved")] == [
        ["7"],
        ["n-1"],
        ["n-2"],
        [],
    ]
    page = solo.client.get(f"/projects/{solo.project.pk}/snapshots/2/?against=1").text
    assert "Against snapshot 1" in page
    assert "<b>first" not in page


def test_datasets_loads_a_snapshot_and_so_do_we(solo, tmp_path, monkeypatch):
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    monkeypatch.setenv("HF_DATASETS_OFFLINE", "1")
    import datasets

    solo.upload([*records(30, entities=RIGHT), ODD | {"categories": ["新闻"]}], use="annotations")
    content, before = file_of(solo, freeze(solo)), solo.export()
    ZipFile(io.BytesIO(content)).extractall(tmp_path / "snapshot")
    loaded = datasets.load_dataset(str(tmp_path / "snapshot"), cache_dir=str(tmp_path / "cache"))
    rows = {row["id"]: row for split in ("train", "validation") for row in loaded[split]}
    assert set(loaded["validation"]["id"]) == {str(r["id"]) for r in before if r["split"] == "dev"} != set()
    assert (len(rows), bare(rows["7"]["entities"]), rows["7"]["relations"]) == (31, RIGHT, ODD["relations"])
    assert (json.loads(rows["7"]["meta"]), rows["7"]["categories"]) == (ODD["meta"], ["新闻"])
    solo.project = type(solo.project).objects.get(pk=solo.post("/projects/", {"name": "again"})["id"])
    solo.upload(content, "snapshot.zip", use="annotations")
    assert {r["id"]: r for r in solo.export()} == {str(r["id"]): r | {"id": str(r["id"])} for r in before}


def test_train_holds_no_near_duplicate_of_dev(solo):
    solo.upload([{"text": SECRET, "entities": RIGHT}], use="annotations", split="dev")
    solo.upload([{"text": t, "entities": RIGHT, "split": "pool"} for t in [*NEAR, OTHER]], use="annotations")
    archive = ZipFile(io.BytesIO(file_of(solo, freeze(solo))))
    assert [json.loads(line)["text"] for line in archive.open("train.jsonl")] == [OTHER]
    assert "nearly the same as one in the dev set: 3" in archive.read("README.md").decode()
    assert solo.get("snapshots/1/")["card"]["imported"] == 2
