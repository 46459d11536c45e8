from django.urls import path

from annotator.learning import api, loop_api, loop_views, views

P = "projects/<int:project_id>"

page_routes = [
    path(f"{P}/models/", views.models, name="models"),
    path(f"{P}/models/recipes/", views.recipes, name="recipes"),
    path(f"{P}/models/compare/", views.compare, name="compare"),
    path(f"{P}/models/upload/", views.upload, name="upload-model"),
    path(f"{P}/models/<int:number>/", views.version, name="version"),
    path(f"{P}/models/<int:number>/promote/", views.promote, name="promote"),
    path(f"{P}/models/asking/", loop_views.asking, name="asking"),
    path(f"{P}/models/start/<str:kind>/", loop_views.start, name="start-learning"),
    path(f"{P}/models/questions/<int:set_id>/cancel/", loop_views.cancel_questions, name="cancel-questions"),
    path(f"{P}/models/outlook/", loop_views.worth_it, name="outlook"),
    path(f"{P}/models/serving/", loop_views.serving_page, name="serving"),
    path(f"{P}/labels/<int:label_id>/aim/", loop_views.aim, name="aim"),
    path("llm/", loop_views.endpoint, name="llm"),
]
api_routes = [
    path(f"{P}/retrain/", api.retrain),
    path(f"{P}/compare/", api.compare),
    path(f"{P}/recipes/", api.recipes),
    path(f"{P}/recipes/<str:name>/", api.recipe),
    path(f"{P}/models/", api.models),
    path(f"{P}/models/roll-back/", api.roll_back),
    path(f"{P}/models/<int:number>/", api.version),
    path(f"{P}/models/<int:number>/errors/", api.errors),
    path(f"{P}/models/<int:number>/promote/", api.promote),
    path(f"{P}/models/<int:number>/download/", api.download, name="download-model"),
    path(f"{P}/predict/", api.predict),
    path(f"{P}/learning/", loop_api.learning),
    path(f"{P}/feedback/", loop_api.start_feedback),
    path(f"{P}/renew-dev/", loop_api.renew_dev),
    path(f"{P}/span-questions/", loop_api.question_sets),
    path(f"{P}/span-questions/<int:set_id>/cancel/", loop_api.cancel_questions),
    path(f"{P}/backfill/", loop_api.backfill),
    path(f"{P}/llm-suggestions/", loop_api.llm_suggestions),
    path(f"{P}/curve/", loop_api.curve),
    path(f"{P}/labels/<int:label_id>/aim/", loop_api.aim),
    path("llm/", loop_api.endpoint),
]
