"""Commands that measure Quandian; docs/benchmarks.md has their figures. Run them as `python -m benchmarks.NAME`."""

from pathlib import Path

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"
