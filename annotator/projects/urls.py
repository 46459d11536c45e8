from django.urls import path

from annotator.projects import api, views

page_routes = [
    path("projects/new/", views.new_project, name="new-project"),
    path("projects/<int:project_id>/settings/", views.settings, name="settings"),
    path("projects/<int:project_id>/labels/", views.add_labels, name="add-labels"),
    path("projects/<int:project_id>/labels/<int:label_id>/", views.edit_label, name="label"),
    path("projects/<int:project_id>/labels/<int:label_id>/remove/", views.remove_label, name="remove-label"),
    path("projects/<int:project_id>/labels/<int:label_id>/merge/", views.merge_label, name="merge-label"),
    path("projects/<int:project_id>/members/", views.members, name="members"),
    path(
        "projects/<int:project_id>/members/<int:member_id>/remove/", views.remove_member, name="remove-member"
    ),
]
api_routes = [
    path("projects/", api.projects),
    path("projects/<int:project_id>/", api.project),
    path("projects/<int:project_id>/members/", api.members),
    path("projects/<int:project_id>/members/<int:member_id>/", api.member),
    path("projects/<int:project_id>/labels/", api.labels),
    path("projects/<int:project_id>/labels/<int:label_id>/", api.label),
]
