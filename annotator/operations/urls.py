from django.urls import path

from annotator.operations import api, views

page_routes = [
    path("status/", views.status, name="status"),
    path("audit/", views.audit, name="site-audit"),
    path("projects/<int:project_id>/audit/", views.audit, name="audit"),
]
api_routes = [
    path("status/", api.status),
    path("metrics/", api.metrics),
    path("audit/", api.audit),
    path("projects/<int:project_id>/audit/", api.audit),
]
