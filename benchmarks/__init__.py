"""Commands that measure Quandian; docs/benchmarks.md has their figures. Run them as `python -m benchmarks.NAME`."""

from pathlib import Path

from extraction.process import set_torch_defaults

DATA = Path(__file__).resolve().parents[2] / "shared" / "data"


set_torch_defaults()  # each benchmark is an entry point
