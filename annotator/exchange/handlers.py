from django.utils.translation import gettext_lazy as _

from annotator.exchange.cleanup import clear_abandoned_imports
from annotator.exchange.deletion import delete_documents
from annotator.exchange.demo import keep_demo_moving
from annotator.exchange.exports import export_file, prepare_exports
from annotator.exchange.imports.pipeline import import_file
from annotator.exchange.outputs import DeletionResult, ExportResult, ImportResult, SnapshotResult
from annotator.exchange.snapshots.create import freeze
from annotator.exchange.webhooks import deliver
from annotator.jobs.outputs import NoResult
from annotator.jobs.registry import KINDS, PERIODIC, JobKind

_IMPORTING = {
    "checking": _("Checking every line"),
    "writing": _("Storing the documents"),
    "screening": _("Looking for near-duplicates of the gold set"),
    "attaching": _("Adding labels to documents that are already there"),
}
_WRITING = {"writing": _("Writing the file")}

KINDS["import"] = JobKind(_("Import"), import_file, ImportResult, _IMPORTING, "exchange/import_result.html")
KINDS["export"] = JobKind(_("Export"), export_file, ExportResult, _WRITING, "exchange/export_result.html")
KINDS["near_dev"] = JobKind(_("Near-duplicates of dev"), prepare_exports, NoResult, {}, "", announced=False)
KINDS["snapshot"] = JobKind(_("Snapshot"), freeze, SnapshotResult, _WRITING, "exchange/snapshot_result.html")
KINDS["delete"] = JobKind(
    _("Deletion"),
    delete_documents,
    DeletionResult,
    {"deleting": _("Deleting")},
    "exchange/delete_result.html",
)
PERIODIC.extend([clear_abandoned_imports, deliver, keep_demo_moving])
