from django.urls import path

from annotator.exchange import api, views

page_routes = [
    path("projects/demo/", views.demo, name="demo"),
    path("projects/<int:project_id>/import/", views.import_, name="import"),
]
api_routes = [
    path("projects/<int:project_id>/imports/", api.imports),
    path("projects/<int:project_id>/export/", api.export, name="export"),
]
