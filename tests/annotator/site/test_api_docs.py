"""The examples in docs/api.md, run as they stand against a real server."""

import ast
import os
import re
import subprocess
import sys
from collections import Counter
from zipfile import ZipFile

from extraction.demo import demo_examples
from extraction.formats import jsonl
from tools.live import ROOT, serving


def test_the_documented_examples_work(tmp_path, tiny_encoder):
    examples = dict(
        re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)
    )
    (tmp_path / "labelled.jsonl").write_bytes(b"".join(jsonl.write(demo_examples()[:12], Counter())))
    settings = {"DATABASE_URL": "", "BROKER_URL": "", "QUANDIAN_ENCODER": str(tiny_encoder)}
    with serving(tmp_path / "home", settings) as site:
        site.command("adduser", "admin", "--admin")
        given = os.environ | {
            "QUANDIAN_URL": site.url,
            "TOKEN": site.command("token", "admin"),
            "no_proxy": "*",
            "PYTHONPATH": str(ROOT / "client"),
        }
        with_curl, with_python = (
            subprocess.check_output(command, env=given, cwd=tmp_path, encoding="utf-8", timeout=240)
            for command in (["sh", "-ec", examples["sh"]], [sys.executable, "-c", examples["python"]])
        )
    assert with_curl.startswith("青 B-ORG\n禾 I-ORG\n位 O\n")
    assert "README.md" in ZipFile(tmp_path / "snapshot-1.zip").namelist()
    predicted, exported = map(ast.literal_eval, with_python.splitlines())
    first = demo_examples()[0]
    assert (predicted[0]["text"][:2], exported[0]["text"]) == (
        "青禾",
        first.text[first.entities[0].start : first.entities[0].end],
    )
    assert any(name.endswith("predict.py") for name in ZipFile(tmp_path / "model.zip").namelist())
