from django.apps import AppConfig
from django.utils.module_loading import autodiscover_modules


class SiteConfig(AppConfig):
    name = "annotator.site"

    def ready(self) -> None:
        autodiscover_modules("handlers")  # each app's kinds of job
