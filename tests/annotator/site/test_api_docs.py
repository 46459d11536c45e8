"""The examples in docs/api.md, run as they stand against a real server."""

import os
import re
import subprocess
import sys
from zipfile import ZipFile

from tools.live import ROOT, serving


def test_the_documented_examples_work(tmp_path):
    examples = dict(
        re.findall(r"```(sh|python)\n(.*?)```", (ROOT / "docs/api.md").read_text("utf-8"), re.DOTALL)
    )
    with serving(
        tmp_path / "home", {"DATABASE_URL": "", "BROKER_URL": "", "QUANDIAN_QUICK_LEARNER": "off"}
    ) as site:
        site.command("adduser", "admin", "--admin")
        given = os.environ | {
            "QUANDIAN_URL": site.url,
            "TOKEN": site.command("token", "admin"),
            "no_proxy": "*",
        }
        with_curl, with_python = (
            subprocess.check_output(command, env=given, cwd=tmp_path, encoding="utf-8", timeout=120)
            for command in (["sh", "-ec", examples["sh"]], [sys.executable, "-c", examples["python"]])
        )
    assert with_curl.startswith("青 B-ORG\n禾 I-ORG\n位 O\n")
    assert "README.md" in ZipFile(tmp_path / "snapshot-1.zip").namelist()
    assert with_python.count('"start":4,"end":6,"label":"LOC"') == 2
    assert "'start': 1, 'end': 3" in with_python
