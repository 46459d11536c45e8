from django.urls import path

from annotator.workflow import api, views

page_routes = [
    path("projects/<int:project_id>/batches/", views.batches, name="batches"),
    path("batches/<int:batch_id>/", views.batch, name="batch"),
    path("batches/<int:batch_id>/cancel/", views.cancel_batch, name="cancel-batch"),
]
api_routes = [
    path("projects/<int:project_id>/batches/", api.batches),
    path("projects/<int:project_id>/batches/<int:batch_id>/", api.batch),
    path("projects/<int:project_id>/batches/<int:batch_id>/cancel/", api.cancel_batch),
    path("projects/<int:project_id>/agreement/", api.agreement),
]
