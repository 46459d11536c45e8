from django.urls import path

from annotator.editor import api, views

page_routes = [
    path("projects/<int:project_id>/annotate/", views.annotate, name="annotate"),
]
api_routes = [
    path("tasks/<int:task_id>/submit/", api.submit),
    path("projects/<int:project_id>/next/", api.next_),
    path("projects/<int:project_id>/queue/", api.queue),
]
