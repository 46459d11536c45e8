from django.urls import path

from annotator.learning.api import active as active_api
from annotator.learning.api import llm as llm_api
from annotator.learning.api import versions as versions_api
from annotator.learning.views import active, llm, versions

P = "projects/<int:project_id>"

page_routes = [
    path(f"{P}/models/", versions.models, name="models"),
    path(f"{P}/models/recipes/", versions.recipes, name="recipes"),
    path(f"{P}/models/compare/", versions.compare, name="compare"),
    path(f"{P}/models/compare/adopt/", versions.adopt_method, name="adopt-method"),
    path(f"{P}/models/recipes/delete/", versions.delete_recipe, name="delete-recipe"),
    path(f"{P}/models/upload/", versions.upload, name="upload-model"),
    path(f"{P}/models/<int:number>/", versions.version, name="version"),
    path(f"{P}/models/<int:number>/promote/", versions.promote, name="promote"),
    path(f"{P}/models/<int:number>/delete/", versions.delete, name="delete-version"),
    path(f"{P}/models/asking/", active.active_learning_page, name="asking"),
    path(f"{P}/models/roll-back/", versions.roll_back, name="roll-back"),
    path(f"{P}/models/start/feedback/", active.start_feedback, name="start-feedback"),
    path(f"{P}/models/start/renew-dev/", active.renew_dev, name="start-renew-dev"),
    path(f"{P}/models/start/questions/", active.questions, name="start-questions"),
    path(f"{P}/models/start/backfill/", active.backfill, name="start-backfill"),
    path(f"{P}/models/start/llm/", llm.start_run, name="start-llm"),
    path(f"{P}/models/llm/", llm.language_model, name="language-model"),
    path(f"{P}/models/llm/pick/", llm.pick, name="pick-llm"),
    path(f"{P}/models/llm/try/", llm.start_try, name="try-llm"),
    path(f"{P}/models/llm/teach/", llm.teach, name="teach"),
    path(f"{P}/models/start/curve/", active.curve, name="start-curve"),
    path(f"{P}/models/outlook/", active.learning_curve_page, name="outlook"),
    path(f"{P}/models/serving/", active.serving_page, name="serving"),
    path(f"{P}/labels/<int:label_id>/aim/", active.aim, name="aim"),
    path("llm/", llm.endpoints, name="llm"),
    path("llm/<int:endpoint_id>/", llm.endpoints, name="llm-endpoint"),
]
api_routes = [
    path(f"{P}/retrain/", versions_api.retrain),
    path(f"{P}/compare/", versions_api.compare),
    path(f"{P}/recipes/", versions_api.recipes),
    path(f"{P}/recipes/<str:name>/", versions_api.recipe),
    path(f"{P}/models/", versions_api.models),
    path(f"{P}/models/roll-back/", versions_api.roll_back),
    path(f"{P}/models/<int:number>/", versions_api.version),
    path(f"{P}/models/<int:number>/errors/", versions_api.errors),
    path(f"{P}/models/<int:number>/promote/", versions_api.promote),
    path(f"{P}/models/<int:number>/download/", versions_api.download, name="download-model"),
    path(f"{P}/predict/", versions_api.predict),
    path(f"{P}/learning/", active_api.learning),
    path(f"{P}/feedback/", active_api.start_feedback),
    path(f"{P}/renew-dev/", active_api.renew_dev),
    path(f"{P}/span-questions/", active_api.question_sets),
    path(f"{P}/span-questions/<int:set_id>/cancel/", active_api.cancel_questions),
    path(f"{P}/backfill/", active_api.backfill),
    path(f"{P}/llm-suggestions/", llm_api.run),
    path(f"{P}/llm/", llm_api.setup),
    path(f"{P}/llm/tries/", llm_api.all_tries),
    path(f"{P}/llm/tries/<int:try_id>/", llm_api.one_try),
    path(f"{P}/llm/export/", llm_api.export, name="llm-export"),
    path(f"{P}/curve/", active_api.curve),
    path(f"{P}/labels/<int:label_id>/aim/", active_api.aim),
    path("llm/", llm_api.first_endpoint),
    path("llm/endpoints/", llm_api.endpoints),
    path("llm/endpoints/<int:endpoint_id>/", llm_api.endpoint),
    path("llm/endpoints/<int:endpoint_id>/test/", llm_api.endpoint_test),
]
