from django.urls import path

from annotator.corpus import api, views

page_routes = [path("projects/<int:project_id>/documents/", views.documents, name="documents")]
api_routes = [path("projects/<int:project_id>/documents/", api.documents)]
