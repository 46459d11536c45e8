from django.urls import path

from annotator.learning import api, views

page_routes = [
    path("projects/<int:project_id>/models/", views.models, name="models"),
    path("projects/<int:project_id>/retrain/", views.retrain, name="retrain"),
]
api_routes = [
    path("projects/<int:project_id>/models/", api.models),
    path("projects/<int:project_id>/retrain/", api.retrain),
    path("projects/<int:project_id>/predict/", api.predict),
]
