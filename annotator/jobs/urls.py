from django.urls import path

from annotator.jobs import api, views

page_routes = [
    path("jobs/<int:job_id>/", views.job, name="job"),
    path("jobs/<int:job_id>/cancel/", views.cancel, name="cancel-job"),
]
api_routes = [
    path("projects/<int:project_id>/jobs/", api.jobs),
    path("jobs/<int:job_id>/", api.job),
    path("jobs/<int:job_id>/cancel/", api.cancel),
]
