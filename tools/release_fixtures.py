"""`python -m tools.release_fixtures` stores a small site as this version writes it, for every later one to open.

Run it once for a release. tests/annotator/operations/test_upgrades.py opens all that are in tests/releases.
"""

import json
import shutil
import tempfile
import tomllib
from pathlib import Path
from typing import Any
from zipfile import ZIP_LZMA, ZipFile

from tools.live import ROOT, Api, Site, serving, wait_for
from tools.rig.crowd import OPEN, RECIPE, RIGHT, records
from tools.tiny_encoder import make_tiny_encoder

P = "projects/1/"
READ = [
    f"{P}{path}/"
    for path in ("labels", "members", "rules", "batches", "guideline", "corrections", "snapshots")
]
TEXT = "青禾位于合肥，第7批第7条。"


def _work(api: Api, entities: list[dict[str, Any]]) -> None:
    while task := api.post(f"{P}next/"):
        api.post(f"tasks/{task['id']}/submit/", {"entities": entities, "relations": []})


def _fill(site: Site) -> Api:
    site.command("adduser", "admin", "--admin")
    admin = site.api("admin")
    settings = {"pilot_required": False}
    admin.post("projects/", {"name": "新闻", "mode": "team", "labels": ["ORG", "LOC"], "settings": settings})
    for name, role in (("a", "annotator"), ("b", "annotator"), ("lead", "lead")):
        admin.post("users/", {"username": name})
        admin.post(f"{P}members/", {"username": name, "role": role})
    admin.post(f"{P}guideline/", {"text": "# 机构\n\n简称也算。", "summary": "初稿"})
    admin.post(f"{P}rules/", {"label": "LOC", "pattern": "合肥"})
    related = records(
        0, 40, entities=RIGHT, relations=[{"head": 0, "tail": 1, "label": "位于"}], meta={"来源": "报纸"}
    )
    admin.upload(1, related, use="annotations")
    admin.upload(1, records(1, 10) + json.dumps({"text": "　𠮷野家\r\n在合肥 😀"}).encode())
    gold = {"file": ("gold.jsonl", json.dumps({"text": "蓝湾搬到昆明了", "entities": RIGHT}))}
    admin.finish(
        admin.call("POST", f"{P}imports/", files=gold, data={"as": "annotations", "split": "gold"}).json()
    )
    admin.post(f"{P}batches/", {"size": 6})
    _work(site.api("a"), RIGHT)
    _work(site.api("b"), RIGHT)
    lead = site.api("lead")
    task = lead.post(f"{P}next/")
    lead.post(f"tasks/{task['id']}/submit/", {"entities": RIGHT[:1], "relations": []})
    admin.finish(admin.post(f"{P}snapshots/"))
    admin.finish(admin.post(f"{P}retrain/", {"recipe": RECIPE}))
    wait_for(lambda: all(job["state"] not in OPEN for job in admin.get(f"{P}jobs/")["results"]))
    return admin


def main() -> None:
    out = ROOT / "tests/releases" / tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["version"]
    with tempfile.TemporaryDirectory() as scratch:
        home, encoder = Path(scratch, "home"), make_tiny_encoder(Path(scratch, "encoder"))
        settings = {
            "DATABASE_URL": "",
            "BROKER_URL": "",
            "QUANDIAN_ENCODER": str(encoder),
            "OMP_NUM_THREADS": "1",
        }
        with serving(home, settings) as site:
            admin = _fill(site)
            exports = {
                s: admin.call("GET", f"{P}export/?scope={s}").content.splitlines() for s in ("all", "gold")
            }
            expected = {
                "answers": {path: admin.get(path) for path in READ},
                "exports": {scope: list(map(json.loads, lines)) for scope, lines in exports.items()},
                "text": TEXT,
                "entities": admin.post(f"{P}predict/", {"texts": [TEXT]})["results"][0]["entities"],
            }
        shutil.rmtree(out, ignore_errors=True)
        out.mkdir(parents=True)
        site.command("backup", str(out / "backup.zip"))
        with ZipFile(out / "data-folder.zip", "w", ZIP_LZMA) as archive:
            for path in sorted([*home.glob("quandian.sqlite3*"), *(home / "files").rglob("*")]):
                archive.write(path, path.relative_to(home))
        (out / "expected.json").write_text(json.dumps(expected, ensure_ascii=False) + "\n", encoding="utf-8")
    print(out)


if __name__ == "__main__":
    main()
