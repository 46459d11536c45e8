"""Builds what is not committed: the frontend bundle and the compiled translations. Only what is stale."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

from babel.messages.mofile import write_mo
from babel.messages.pofile import read_po

ROOT = Path(__file__).resolve().parent.parent
FRONTEND = ROOT / "frontend"


def _stale(target: Path, sources: Iterable[Path]) -> bool:
    return not target.exists() or any(path.stat().st_mtime > target.stat().st_mtime for path in sources)


def _npm(*arguments: str) -> None:
    if not (npm := shutil.which("npm")):
        sys.exit("Building Quandian from source needs Node.js 20 or later, with npm.")
    subprocess.run([npm, *arguments], cwd=FRONTEND, check=True, stdout=sys.stderr)


def build() -> None:
    lock = FRONTEND / "package-lock.json"
    if _stale(FRONTEND / "node_modules" / ".package-lock.json", [lock]):
        _npm("ci", "--no-audit", "--no-fund", "--loglevel=error")
    sources = [lock, FRONTEND / "vite.config.ts", *(FRONTEND / "src").rglob("*")]
    if _stale(ROOT / "annotator/site/static/built/site.js", sources):
        _npm("run", "--silent", "build")
    for package in ("annotator", "extraction"):
        for source in (ROOT / package).rglob("*.po"):
            if _stale(target := source.with_suffix(".mo"), [source]):
                with source.open("rb") as po, target.open("wb") as mo:
                    write_mo(mo, read_po(po))


if __name__ == "__main__":
    build()
