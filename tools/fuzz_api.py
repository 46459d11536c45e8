"""`python -m tools.fuzz_api`: schemathesis against our OpenAPI schema, on a throw-away site. Any 5xx fails it.

Install schemathesis apart from Quandian (`pipx install schemathesis`), and put it on the PATH.
"""

import json
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

from tools.live import ROOT, serving

# Left out, or `predict` would call an address that the fuzzer invents. With no tick, no webhook is called.
_CALLS_OUT = ["put_llm", "post_llm_endpoints"]
# Most requests should reach a row, and none may take away the fuzzer's own account or role.
_IDS = dict.fromkeys(["project_id", "batch_id", "correction_id", "job_id", "number", "other", "rule_id"], 1)
_IDS |= {"user_id": 2, "member_id": 3, "token_id": 2, "document_id": 1, "import_id": 2, "label_id": 2}


def main() -> int:
    with tempfile.TemporaryDirectory() as scratch:
        shutil.unpack_archive(
            max((ROOT / "tests/releases").glob("*/data-folder.zip")), home := Path(scratch, "home")
        )
        settings = {"HF_HUB_OFFLINE": "1", "OMP_NUM_THREADS": "1", "DATABASE_URL": "", "BROKER_URL": ""}
        with serving(home, settings, ["--no-workers", "--no-tick", "--web-processes=1"]) as site:
            api = site.api("admin")
            ids = _IDS | {"task_id": api.post("projects/1/next/")["id"]}
            lines = [f'"path.{name}" = {value}' for name, value in ids.items()]
            Path(scratch, "schemathesis.toml").write_text("\n".join(["[parameters]", *lines]))
            command = ["schemathesis", "run", f"{api.url}schema/", "--checks=not_a_server_error", "--seed=1"]
            command += [
                f"--header=Authorization: {api.http.headers['Authorization']!s}",
                "--request-timeout=60",
            ]
            command += [f"--exclude-operation-id={name}" for name in _CALLS_OUT]
            status = subprocess.call([*command, *sys.argv[1:]], cwd=scratch)
        logged = (json.loads(line) for line in site.log.read_text().splitlines() if '"errors"' in line)
        for route, kind, place in {
            (e.get("route"), e["errors"][0]["type"], e["errors"][0]["stack"][-1]) for e in logged
        }:
            print(route, kind, place)
        return status


if __name__ == "__main__":
    sys.exit(main())
