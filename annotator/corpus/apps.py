from importlib import import_module

from django.apps import AppConfig


class CorpusConfig(AppConfig):
    name = "annotator.corpus"

    def ready(self) -> None:
        import_module("annotator.corpus.metadata")  # its SQL function must be in the first connection too
