from django.utils.translation import gettext_lazy as _

from annotator.exchange.importing import clear_abandoned_imports, import_file
from annotator.jobs.registry import KINDS, PERIODIC, Kind

_STAGES = {"checking": _("Checking every line"), "writing": _("Storing the documents")}

KINDS["import"] = Kind(_("Import"), import_file, _STAGES, "exchange/import_result.html")
PERIODIC.append(clear_abandoned_imports)
