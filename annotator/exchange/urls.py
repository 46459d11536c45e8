from django.urls import path

from annotator.exchange.api import exports
from annotator.exchange.api import imports as imports_api
from annotator.exchange.api import selections as selections_api
from annotator.exchange.api import webhooks as webhooks_api
from annotator.exchange.views import imports, selections, snapshots, webhooks

_IN = "projects/<int:project_id>"

page_routes = [
    path("projects/demo/", imports.demo, name="demo"),
    path(f"{_IN}/import/", imports.import_, name="import"),
    path(f"{_IN}/import/preview/<int:upload_id>/", imports.preview, name="preview"),
    path(f"{_IN}/import/jobs/<int:job_id>/", imports.import_job, name="import-job"),
    path(f"{_IN}/imports/<int:import_id>/undo/", imports.undo, name="undo-import"),
    path(f"{_IN}/imports/<int:import_id>/spot-check/", imports.check, name="check-import"),
    path(f"{_IN}/export/", selections.export, name="export"),
    path(f"{_IN}/documents/delete/", selections.delete, name="delete-documents"),
    path(f"{_IN}/documents/batch/", selections.batch, name="batch-documents"),
    path(f"{_IN}/snapshots/", snapshots.snapshots, name="snapshots"),
    path(f"{_IN}/snapshots/<int:number>/", snapshots.snapshot, name="snapshot"),
    path(f"{_IN}/webhooks/", webhooks.webhooks, name="webhooks"),
    path(f"{_IN}/webhooks/<int:webhook_id>/remove/", webhooks.remove, name="remove-webhook"),
]
api_routes = [
    path(f"{_IN}/imports/", imports_api.imports),
    path(f"{_IN}/imports/preview/", imports_api.preview),
    path(f"{_IN}/imports/<int:import_id>/", imports_api.undo),
    path(f"{_IN}/imports/<int:import_id>/spot-check/", imports_api.check),
    path(f"{_IN}/export/", exports.export, name="export"),
    path(f"{_IN}/exports/", exports.exports),
    path(f"{_IN}/exports/<int:job_id>/", exports.exported, name="exported"),
    path(f"{_IN}/documents/delete/", selections_api.delete),
    path(f"{_IN}/documents/batch/", selections_api.batch),
    path(f"{_IN}/snapshots/", exports.snapshots),
    path(f"{_IN}/snapshots/<int:number>/", exports.snapshot),
    path(f"{_IN}/snapshots/<int:number>/file/", exports.snapshot_file, name="snapshot-file"),
    path(f"{_IN}/snapshots/<int:number>/compare/<int:other>/", exports.comparison),
    path(f"{_IN}/webhooks/", webhooks_api.webhooks),
    path(f"{_IN}/webhooks/<int:webhook_id>/", webhooks_api.webhook),
    path(f"{_IN}/webhooks/<int:webhook_id>/deliveries/", webhooks_api.deliveries),
]
