"""The least role that may read each route, and the least that may send it anything but GET.

`…` stands for projects/{project_id}. Add every new route here, or test_access.py fails.
"""

from typing import NamedTuple

ROLES = ["anonymous", "outsider", "annotator", "lead", "admin", "site admin"]


class Needs(NamedTuple):
    reading: str
    changing: str
    personal: bool = False  # it also takes a link, a setting, or being the owner
    deleting: str = ""  # where that takes more than other changes


_BY_NEEDS = {
    Needs("anonymous", "anonymous", personal=True): """
        /api/docs/ /api/v1/health/ /api/v1/schema/ /health/ /language/ /login/ /password/{uidb64}/{token}/
        /setup/{key}/ /sign-on/ /sign-on/done/ /manual/ /manual/{name}/ /manual/images/{name}.png
    """,
    Needs("outsider", "outsider"): """
        / /account/ /account/password/ /api/v1/tokens/ /logout/
    """,
    Needs("outsider", "site admin"): """
        /api/v1/projects/
    """,
    Needs("annotator", "annotator"): """
        /api/v1/…/corrections/ /api/v1/…/guideline/seen/ /api/v1/…/guideline/versions/ /api/v1/…/next/
        /api/v1/…/queue/ /api/v1/…/work/ /…/ /…/annotate/ /…/corrections/ /…/guideline/
        /…/guideline/{number}/ /…/colours/ /…/next-step/ /api/v1/…/progress/mine/ /api/v1/…/replies/seen/
    """,
    Needs("annotator", "annotator", personal=True): """
        /account/tokens/{token_id}/revoke/ /api/v1/tasks/{task_id}/ /api/v1/tasks/{task_id}/draft/
        /api/v1/tasks/{task_id}/question/ /api/v1/tasks/{task_id}/skip/ /api/v1/tasks/{task_id}/submit/
        /api/v1/tasks/{task_id}/wording/ /api/v1/tokens/{token_id}/
        /api/v1/…/corrections/{correction_id}/appeal/ /…/corrections/{correction_id}/appeal/
        /api/v1/tasks/{task_id}/codes/ /api/v1/tasks/{task_id}/values/
    """,
    Needs("annotator", "lead"): """
        /api/v1/…/schema/ /api/v1/…/guideline/ /api/v1/…/hard-cases/ /api/v1/…/hard-cases/{case_id}/
        /api/v1/…/labels/ /api/v1/…/labels/{label_id}/
    """,
    Needs("annotator", "lead", deleting="admin"): """
        /api/v1/…/
    """,
    Needs("lead", "lead"): """
        /api/v1/jobs/{job_id}/ /api/v1/jobs/{job_id}/cancel/ /api/v1/…/agreement/
        /api/v1/…/agreement/adjudicate/ /api/v1/…/agreement/csv/ /api/v1/…/agreement/documents/
        /api/v1/…/backfill/ /api/v1/…/batches/ /api/v1/…/batches/odds/ /api/v1/…/batches/{batch_id}/
        /api/v1/…/batches/{batch_id}/cancel/ /api/v1/…/batches/{batch_id}/confine/
        /api/v1/…/batches/{batch_id}/override/ /api/v1/…/batches/{batch_id}/reassign/
        /api/v1/…/batches/{batch_id}/work/ /api/v1/…/corrections/{correction_id}/rule/ /api/v1/…/curve/
        /api/v1/…/dictionaries/ /api/v1/…/documents/ /api/v1/…/documents/batch/ /api/v1/…/documents/delete/
        /api/v1/…/documents/{document_id}/ /api/v1/…/documents/{document_id}/restore/ /api/v1/…/export/
        /api/v1/…/exports/ /api/v1/…/exports/{job_id}/ /api/v1/…/feedback/ /api/v1/…/imports/
        /api/v1/…/imports/preview/ /api/v1/…/imports/{import_id}/ /api/v1/…/imports/{import_id}/spot-check/
        /api/v1/…/jobs/ /api/v1/…/labels/{label_id}/aim/ /api/v1/…/learning/ /api/v1/…/ledger/
        /api/v1/…/ledger/csv/ /api/v1/…/llm-suggestions/ /api/v1/…/llm/ /api/v1/…/llm/tries/
        /api/v1/…/llm/tries/{try_id}/ /api/v1/…/llm/export/ /…/models/llm/ /…/models/llm/try/
        /api/v1/…/models/{number}/errors/ /api/v1/…/people/ /api/v1/…/people/qualification/ /api/v1/…/pilot/
        /api/v1/…/pilot/waive/ /api/v1/…/predict/ /api/v1/…/quality/ /api/v1/…/quality/concordance/
        /api/v1/…/quality/doubts/ /api/v1/…/quality/fixes/ /api/v1/…/quality/fixes/{fix_id}/undo/
        /api/v1/…/quality/health/ /api/v1/…/quality/wordings/ /api/v1/…/questions/
        /api/v1/…/questions/{task_id}/ /api/v1/…/rules/ /api/v1/…/rules/try/ /api/v1/…/rules/{rule_id}/
        /api/v1/…/snapshots/ /api/v1/…/snapshots/{number}/ /api/v1/…/snapshots/{number}/compare/{other}/
        /api/v1/…/snapshots/{number}/file/ /api/v1/…/span-questions/
        /api/v1/…/span-questions/{set_id}/cancel/ /batches/{batch_id}/ /batches/{batch_id}/work/
        /batches/{batch_id}/cancel/ /batches/{batch_id}/override/ /batches/{batch_id}/reassign/
        /batches/{batch_id}/due/ /batches/{batch_id}/confine/ /…/quality/people/qualification/
        /…/quality/errors/search/ /…/quality/errors/wording/fix/
        /jobs/{job_id}/ /jobs/{job_id}/cancel/ /…/batches/ /…/batches/odds/
        /…/corrections/{correction_id}/rule/ /…/documents/ /…/documents/batch/ /…/documents/delete/
        /…/documents/{document_id}/ /…/documents/{document_id}/restore/ /…/export/ /…/guideline/edit/
        /…/hard-cases/add/{document_id}/ /…/hard-cases/{case_id}/remove/ /…/import/ /…/import/jobs/{job_id}/
        /…/imports/{import_id}/spot-check/ /…/imports/{import_id}/undo/ /…/labels/ /…/labels/{label_id}/
        /…/labels/{label_id}/aim/ /…/labels/{label_id}/merge/ /…/labels/{label_id}/remove/
        /…/models/ /…/models/asking/
        /…/models/outlook/ /…/models/serving/ /…/models/start/feedback/ /…/models/start/questions/
        /…/models/start/backfill/ /…/models/start/llm/ /…/models/start/curve/
        /…/models/{number}/ /…/pilot/waive/ /…/quality/ /…/quality/agreement/
        /…/quality/agreement/adjudicate/ /…/quality/agreement/documents/ /…/quality/errors/
        /…/quality/errors/fixes/{fix_id}/undo/ /…/quality/errors/wording/ /…/quality/gold/
        /…/quality/health/ /…/quality/people/ /…/questions/ /…/questions/{task_id}/ /…/rules/
        /…/rules/new/{kind}/ /…/rules/{rule_id}/ /…/rules/{rule_id}/remove/ /…/settings/ /…/snapshots/
        /…/snapshots/{number}/ /…/labels/add/ /…/labels/schema/ /…/attribute/ /api/v1/…/attributes/
        /api/v1/…/codes/ /api/v1/…/documents/{document_id}/open/
        /api/v1/…/documents/{document_id}/undo-correction/ /…/documents/label-next/ /…/documents/review/
        /api/v1/…/documents/label-next/ /api/v1/…/documents/review/ /api/v1/…/progress/ /…/ledger/
        /…/auto-label/ /…/auto-label/hardest/ /…/auto-label/rounds/
        /…/batches/{batch_id}/withdraw/ /api/v1/…/auto-label/ /api/v1/…/auto-label/plan/
        /api/v1/…/auto-label/hardest/ /api/v1/…/auto-label/rounds/ /api/v1/…/batches/{batch_id}/withdraw/
    """,
    Needs("lead", "lead", personal=True): """
        /…/import/preview/{upload_id}/ /…/auto-label/plans/{job_id}/
    """,
    Needs("lead", "admin"): """
        /api/v1/…/gold/ /api/v1/…/gold/final-acceptances/ /api/v1/…/members/ /api/v1/…/members/{member_id}/
        /api/v1/…/models/ /api/v1/…/recipes/ /api/v1/…/recipes/{name}/ /…/members/ /api/v1/…/models/{number}/
    """,
    Needs("admin", "admin"): """
        /api/v1/…/audit/ /api/v1/…/compare/ /api/v1/…/gold/let-through/ /api/v1/…/gold/seal/
        /api/v1/…/models/roll-back/ /api/v1/…/models/{number}/download/ /api/v1/…/models/{number}/promote/
        /api/v1/…/renew-dev/ /api/v1/…/retrain/ /…/audit/ /…/members/{member_id}/remove/
        /…/models/compare/ /…/models/recipes/ /…/models/upload/ /…/models/{number}/promote/
        /…/models/roll-back/ /…/models/start/renew-dev/ /…/models/compare/adopt/ /…/models/recipes/delete/
        /…/quality/gold/seal/ /…/quality/gold/let-through/ /…/quality/gold/score/
        /…/models/llm/pick/ /…/models/llm/teach/
        /…/team/ /…/archive/ /…/delete/ /…/members/{member_id}/role/ /…/models/{number}/delete/
    """,
    Needs("site admin", "site admin"): """
        /api/v1/audit/ /api/v1/llm/ /api/v1/metrics/ /api/v1/status/ /api/v1/users/ /api/v1/users/{user_id}/
        /api/v1/users/{user_id}/link/ /api/v1/…/webhooks/ /api/v1/…/webhooks/{webhook_id}/
        /api/v1/…/webhooks/{webhook_id}/deliveries/ /audit/ /llm/ /projects/demo/ /projects/new/ /status/
        /users/ /users/{user_id}/ /users/{user_id}/link/ /…/webhooks/ /…/webhooks/{webhook_id}/remove/
        /…/copy/ /api/v1/…/copy/ /llm/{endpoint_id}/ /api/v1/llm/endpoints/
        /api/v1/llm/endpoints/{endpoint_id}/ /api/v1/llm/endpoints/{endpoint_id}/test/
    """,
}
ROUTES = {route: needs for needs, routes in _BY_NEEDS.items() for route in routes.split()}
