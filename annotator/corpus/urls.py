from django.urls import path

from annotator.corpus import api, views

page_routes = [
    path("projects/<int:project_id>/documents/", views.documents, name="documents"),
    path("projects/<int:project_id>/documents/label-next/", views.label_next, name="label-next"),
    path("projects/<int:project_id>/documents/review/", views.review, name="review-documents"),
    path("projects/<int:project_id>/documents/<int:document_id>/", views.document, name="document"),
    path(
        "projects/<int:project_id>/documents/<int:document_id>/restore/",
        views.restore_document,
        name="restore-document",
    ),
]
api_routes = [
    path("projects/<int:project_id>/documents/", api.documents),
    path("projects/<int:project_id>/documents/label-next/", api.label_next),
    path("projects/<int:project_id>/documents/review/", api.review),
    path("projects/<int:project_id>/documents/<int:document_id>/", api.document),
    path("projects/<int:project_id>/documents/<int:document_id>/restore/", api.restore_document),
]
