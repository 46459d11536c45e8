from typing import Any

from annotator.site import tick
from annotator.site.processes import supervise
from annotator.web.commands import SiteCommand


class Command(SiteCommand):
    help = "Run the tick alone, beside `serve --no-tick`."

    def run(self, **options: Any) -> None:
        supervise([], every=tick.SECONDS, meanwhile=tick.tick)
