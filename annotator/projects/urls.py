from django.urls import path

from annotator.projects.api import labels as label_api
from annotator.projects.api import projects as api
from annotator.projects.views import labels as label_views
from annotator.projects.views import projects as views

page_routes = [
    path("projects/new/", views.new_project, name="new-project"),
    path("projects/<int:project_id>/settings/", views.settings, name="settings"),
    path("projects/<int:project_id>/team/", views.make_team, name="make-team"),
    path("projects/<int:project_id>/archive/", views.archive, name="archive-project"),
    path("projects/<int:project_id>/copy/", views.copy, name="copy-project"),
    path("projects/<int:project_id>/delete/", views.delete, name="delete-project"),
    path("projects/<int:project_id>/labels/", label_views.labels, name="labels"),
    path("projects/<int:project_id>/labels/add/", label_views.add_labels, name="add-labels"),
    path("projects/<int:project_id>/labels/schema/", label_views.upload_schema, name="upload-schema"),
    path("projects/<int:project_id>/attribute/", label_views.edit_attribute, name="attribute"),
    path("projects/<int:project_id>/labels/<int:label_id>/", label_views.edit_label, name="label"),
    path(
        "projects/<int:project_id>/labels/<int:label_id>/remove/",
        label_views.remove_label,
        name="remove-label",
    ),
    path(
        "projects/<int:project_id>/labels/<int:label_id>/merge/", label_views.merge_label, name="merge-label"
    ),
    path("projects/<int:project_id>/members/", views.members, name="members"),
    path("projects/<int:project_id>/members/<int:member_id>/role/", views.change_role, name="change-role"),
    path(
        "projects/<int:project_id>/members/<int:member_id>/remove/", views.remove_member, name="remove-member"
    ),
]
api_routes = [
    path("projects/", api.projects),
    path("projects/<int:project_id>/", api.project),
    path("projects/<int:project_id>/copy/", api.copy),
    path("projects/<int:project_id>/members/", api.members),
    path("projects/<int:project_id>/members/<int:member_id>/", api.member),
    path("projects/<int:project_id>/labels/", label_api.labels),
    path("projects/<int:project_id>/attributes/", label_api.attributes),
    path("projects/<int:project_id>/codes/", label_api.code_lists),
    path("projects/<int:project_id>/schema/", label_api.project_schema, name="label-schema"),
    path("projects/<int:project_id>/labels/<int:label_id>/", label_api.label),
]
