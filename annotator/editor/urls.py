from django.urls import path

from annotator.editor import api, views

page_routes = [
    path("projects/<int:project_id>/annotate/", views.annotate, name="annotate"),
    path("projects/<int:project_id>/questions/", views.questions, name="questions"),
    path("projects/<int:project_id>/questions/<int:task_id>/", views.settle, name="settle-question"),
]
api_routes = [
    path("tasks/<int:task_id>/", api.task),
    path("tasks/<int:task_id>/submit/", api.submit),
    path("tasks/<int:task_id>/draft/", api.draft),
    path("tasks/<int:task_id>/skip/", api.skip),
    path("tasks/<int:task_id>/question/", api.question),
    path("tasks/<int:task_id>/wording/", api.wording),
    path("tasks/<int:task_id>/codes/", api.codes),
    path("tasks/<int:task_id>/values/", api.values),
    path("projects/<int:project_id>/next/", api.next_),
    path("projects/<int:project_id>/documents/<int:document_id>/open/", api.open_document),
    path("projects/<int:project_id>/documents/<int:document_id>/undo-correction/", api.undo_correction),
    path("projects/<int:project_id>/replies/seen/", api.replies_seen),
    path("projects/<int:project_id>/queue/", api.queue),
    path("projects/<int:project_id>/work/", api.work),
    path("projects/<int:project_id>/questions/", api.questions),
    path("projects/<int:project_id>/questions/<int:task_id>/", api.settle),
]
