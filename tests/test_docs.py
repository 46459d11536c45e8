import re

from tools.live import ROOT


def test_every_file_that_the_architecture_names_exists():
    named = set(re.findall(r"`([\w/]+\.(?:py|tsx?)|[\w/]+/)`", (ROOT / "docs/architecture.md").read_text()))
    sources = [ROOT / top for top in ("annotator", "extraction", "frontend/src", "tests", "tools")]
    there = [path.as_posix() for top in sources for path in (top, *top.rglob("*"))]
    assert len(named) > 50
    assert [name for name in named if not any(path.endswith(f"/{name.rstrip('/')}") for path in there)] == []
