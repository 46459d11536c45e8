from django.urls import path

from annotator.autolabel import api, views

P = "projects/<int:project_id>"
page_routes = [
    path(f"{P}/auto-label/", views.label_the_rest, name="auto-label"),
    path(f"{P}/auto-label/plans/<int:job_id>/", views.commit, name="auto-label-commit"),
    path(f"{P}/auto-label/hardest/", views.hardest, name="hardest"),
    path(f"{P}/auto-label/rounds/", views.rounds, name="rounds"),
    path(f"{P}/batches/<int:batch_id>/withdraw/", views.withdraw, name="batch-withdraw"),
]
api_routes = [
    path(f"{P}/auto-label/", api.auto_label),
    path(f"{P}/auto-label/plan/", api.plan),
    path(f"{P}/auto-label/hardest/", api.hardest),
    path(f"{P}/auto-label/rounds/", api.rounds),
    path(f"{P}/batches/<int:batch_id>/withdraw/", api.withdraw),
]
