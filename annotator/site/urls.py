from importlib import import_module

from django.conf import settings
from django.contrib.auth.decorators import login_not_required
from django.urls import URLPattern, URLResolver, include, path, re_path
from django.views.i18n import set_language

from annotator.site import views
from annotator.web.rest import no_such_route

_apps = [app for app in settings.INSTALLED_APPS if app.startswith("annotator.") and app != __package__]
_modules = [import_module(f"{app}.urls") for app in _apps]
_api = [route for module in _modules for route in module.api_routes]

urlpatterns: list[URLPattern | URLResolver] = [
    path("api/v1/schema/", views.api_schema, name="schema"),
    path("api/docs/", views.api_reference, name="api-docs"),
    path("api/v1/", include(([*_api, path("health/", views.health), re_path("", no_such_route)], "api"))),
    path("", views.home, name="home"),
    path("health/", views.health, name="health"),
    path("language/", login_not_required(set_language), name="set-language"),
    path("manual/", views.manual_page, name="manual"),
    path("manual/<slug:name>/", views.manual_page, name="manual-page"),
    path("manual/images/<str:name>.png", views.manual_image, name="manual-image"),
    path("projects/<int:project_id>/", views.overview, name="overview"),
    path("projects/<int:project_id>/next-step/", views.next_step, name="next-step"),
    path("projects/<int:project_id>/colours/", views.label_colours, name="label-colours"),
    *(route for module in _modules for route in module.page_routes),
]
