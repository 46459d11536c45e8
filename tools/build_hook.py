"""Puts the built frontend, the translations and the manual in the wheel, so that an installed copy needs no Node."""

import os
import runpy
from pathlib import Path
from typing import Any

from hatchling.builders.hooks.plugin.interface import BuildHookInterface


class AssetsHook(BuildHookInterface):  # type: ignore[misc]  # hatchling is there only at build time
    def initialize(self, version: str, build_data: dict[str, Any]) -> None:
        if version != "editable":  # which reads docs/ where it is
            build_data["force_include"]["docs"] = "annotator/site/docs"
        if "QUANDIAN_BUILDS_ASSETS" in os.environ:  # ./run is building them meanwhile
            return
        runpy.run_path(str(Path(self.root, "tools", "assets.py")), run_name="__main__")
