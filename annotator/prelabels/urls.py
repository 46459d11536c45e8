from django.urls import path

from annotator.prelabels import api, views

page_routes = [
    path("projects/<int:project_id>/rules/", views.rules, name="rules"),
    path("projects/<int:project_id>/rules/new/<str:kind>/", views.new_rule, name="new-rule"),
    path("projects/<int:project_id>/rules/<int:rule_id>/", views.edit_rule, name="rule"),
    path("projects/<int:project_id>/rules/<int:rule_id>/remove/", views.remove_rule, name="remove-rule"),
]
api_routes = [
    path("projects/<int:project_id>/dictionaries/", api.dictionaries),
    path("projects/<int:project_id>/rules/", api.rules),
    path("projects/<int:project_id>/rules/try/", api.trial),
    path("projects/<int:project_id>/rules/<int:rule_id>/", api.rule),
]
