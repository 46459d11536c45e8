from django.apps import AppConfig, apps
from django.db.models.signals import pre_migrate


class OperationsConfig(AppConfig):
    name = "annotator.operations"

    def ready(self) -> None:
        from annotator.operations.backups.automatic import copy_before_migrating  # it needs the models

        # It is sent once for each app with models, so any one of them will do.
        pre_migrate.connect(copy_before_migrating, sender=apps.get_app_config("accounts"))
