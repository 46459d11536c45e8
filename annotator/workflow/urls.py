from django.urls import path

from annotator.workflow import api, views

_ROOT = "projects/<int:project_id>/"
_BATCH = f"{_ROOT}batches/<int:batch_id>/"
_CORRECTION = f"{_ROOT}corrections/<int:correction_id>/"

page_routes = [
    path(f"{_ROOT}batches/", views.batches, name="batches"),
    path(f"{_ROOT}batches/odds/", views.odds, name="batch-odds"),
    path(f"{_ROOT}pilot/waive/", views.waive_pilot, name="waive-pilot"),
    path("batches/<int:batch_id>/", views.batch, name="batch"),
    path("batches/<int:batch_id>/work/", views.work, name="batch-work"),
    path("batches/<int:batch_id>/cancel/", views.cancel, name="batch-cancel"),
    path("batches/<int:batch_id>/override/", views.override, name="batch-override"),
    path("batches/<int:batch_id>/reassign/", views.reassign, name="batch-reassign"),
    path("batches/<int:batch_id>/due/", views.set_due, name="batch-due"),
    path("batches/<int:batch_id>/confine/", views.confine, name="batch-confine"),
    path(f"{_ROOT}corrections/", views.corrections, name="corrections"),
    path(f"{_CORRECTION}appeal/", views.appeal, name="appeal"),
    path(f"{_CORRECTION}rule/", views.rule, name="rule-on-appeal"),
]
api_routes = [
    path(f"{_ROOT}batches/", api.batches),
    path(f"{_ROOT}batches/odds/", api.odds),
    path(_BATCH, api.batch),
    path(f"{_BATCH}cancel/", api.cancel_batch),
    path(f"{_BATCH}override/", api.override),
    path(f"{_BATCH}reassign/", api.reassign),
    path(f"{_BATCH}confine/", api.confine),
    path(f"{_BATCH}work/", api.work),
    path(f"{_ROOT}pilot/", api.pilot),
    path(f"{_ROOT}pilot/waive/", api.waive_pilot),
    path(f"{_ROOT}agreement/adjudicate/", api.adjudicate_imported),
    path(f"{_ROOT}corrections/", api.corrections),
    path(f"{_CORRECTION}appeal/", api.appeal),
    path(f"{_CORRECTION}rule/", api.rule),
]
