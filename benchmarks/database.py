"""A database that lasts for one benchmark."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager

import django
from django.core.management import call_command


@contextmanager
def throw_away_database() -> Iterator[None]:
    """Models can be imported only inside it."""
    with tempfile.TemporaryDirectory() as home:
        os.environ.pop("DATABASE_URL", None)
        os.environ.update(QUANDIAN_HOME=home, DJANGO_SETTINGS_MODULE="annotator.site.settings")
        django.setup()
        call_command("migrate", verbosity=0)
        yield
