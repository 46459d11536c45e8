"""Each rule has one owner. conftest.py watches every test's writes; this reads the code."""

import ast
import re

import pytest

from annotator.corpus.models import Document
from annotator.workflow.models import Task
from annotator.workflow.purposes import PURPOSES
from tools.messages import ROOT


def test_no_code_outside_the_purposes_branches_on_a_tasks_purpose():
    branches = []
    for path in (ROOT / "annotator").rglob("*.py"):
        if {"purposes", "migrations"}.isdisjoint(path.parts):
            for node in ast.walk(ast.parse(path.read_text())):
                tested = [node.left] if isinstance(node, ast.Compare) else [getattr(node, "subject", None)]
                if isinstance(tested[0], ast.Attribute) and ast.unparse(tested[0]).endswith("task.purpose"):
                    branches.append(f"{path}:{node.lineno}")
    assert branches == []


def test_every_purpose_has_its_rules():
    assert set(PURPOSES) == set(Task.Purpose.values)


@pytest.mark.parametrize("change", [{"status": "accepted"}, {"split": "dev"}])
def test_a_write_from_outside_the_owner_fails_the_test_that_meets_it(db, change):
    stray = compile("Document.objects.update(**change)", f"{ROOT}/annotator/quality/stray.py", "exec")
    with pytest.raises(AssertionError, match="stray"):
        exec(stray, {"Document": Document, "change": change})


def test_only_open_batch_makes_batches():
    makers = [
        path.name
        for path in (ROOT / "annotator").rglob("*.py")
        if "migrations" not in path.parts
        and re.search(r"(Batch\.objects|\.batches)\.(bulk_)?create\(|\bBatch\((?!models)", path.read_text())
    ]
    assert makers == ["create.py"]
