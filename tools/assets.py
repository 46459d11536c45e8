"""Builds what is not committed: the frontend bundle and the compiled translations. Only what is stale."""

import shutil
import subprocess
import sys
from collections.abc import Iterable
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
FRONTEND = ROOT / "frontend"


def _stale(target: Path, sources: Iterable[Path]) -> bool:
    return not target.exists() or any(path.stat().st_mtime > target.stat().st_mtime for path in sources)


def _npm(*arguments: str) -> None:
    if not (npm := shutil.which("npm")):
        sys.exit("Building Quandian from source needs Node.js 26 or later, with npm.")
    subprocess.run([npm, *arguments], cwd=FRONTEND, check=True, stdout=sys.stderr)


def build_frontend(*, dev: bool) -> None:
    """The linters and the test runner are installed only for `dev`."""
    lock, modules = FRONTEND / "package-lock.json", FRONTEND / "node_modules"
    has_dev = (modules / "vitest").exists()
    if _stale(modules / ".package-lock.json", [lock]) or (dev and not has_dev):
        _npm(
            "ci",
            "--include=dev" if dev or has_dev else "--omit=dev",
            "--no-audit",
            "--no-fund",
            "--loglevel=error",
        )
    sources = [lock, FRONTEND / "vite.config.ts", *(FRONTEND / "src").rglob("*")]
    if _stale(ROOT / "annotator/site/static/built/site.js", sources):
        _npm("run", "--silent", "build")


def compile_catalogues() -> None:
    from babel.messages.mofile import write_mo
    from babel.messages.pofile import read_po

    for package in ("annotator", "extraction"):
        for source in (ROOT / package).rglob("*.po"):
            if _stale(target := source.with_suffix(".mo"), [source]):
                with source.open("rb") as po, target.open("wb") as mo:
                    write_mo(mo, read_po(po))


if __name__ == "__main__":
    build_frontend(dev="--dev" in sys.argv)
    if "--frontend" not in sys.argv:  # which needs no Python package
        compile_catalogues()
