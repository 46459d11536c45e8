from typing import Any

from annotator.site.tick import run_with_tick
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Run the tick alone, beside `serve --no-tick`."

    def run(self, **options: Any) -> None:
        run_with_tick([])
