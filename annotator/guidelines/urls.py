from django.urls import path

from annotator.guidelines import api, views

_ROOT = "projects/<int:project_id>/"

page_routes = [
    path(f"{_ROOT}guideline/", views.guideline, name="guideline"),
    path(f"{_ROOT}guideline/edit/", views.edit, name="edit-guideline"),
    path(f"{_ROOT}guideline/<int:number>/", views.version, name="guideline-version"),
    path(f"{_ROOT}hard-cases/add/<int:document_id>/", views.add_hard_case, name="add-hard-case"),
    path(f"{_ROOT}hard-cases/<int:case_id>/remove/", views.remove_hard_case, name="remove-hard-case"),
]
api_routes = [
    path(f"{_ROOT}guideline/", api.guideline),
    path(f"{_ROOT}guideline/versions/", api.versions),
    path(f"{_ROOT}guideline/seen/", api.seen),
    path(f"{_ROOT}hard-cases/", api.hard_cases),
    path(f"{_ROOT}hard-cases/<int:case_id>/", api.hard_case),
]
