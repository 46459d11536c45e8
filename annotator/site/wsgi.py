import gc
import os
import sys
from collections.abc import Iterable
from importlib import import_module
from wsgiref.types import StartResponse, WSGIEnvironment

from django.conf import settings
from django.core.wsgi import get_wsgi_application
from django.urls import get_resolver

from extraction.process import set_torch_defaults


def _import_drf_without_extras() -> None:
    """It imports these if they are installed, for features that the site does not use. They weigh up to 17 MB."""
    extras = ("requests", "yaml", "pygments", "markdown", "django.contrib.postgres")
    hidden = [name for name in extras if name not in sys.modules]
    sys.modules.update(dict.fromkeys(hidden))  # type: ignore[arg-type]  # None makes an import fail
    import_module("rest_framework.compat")
    for name in hidden:
        del sys.modules[name]


os.environ.setdefault("DJANGO_SETTINGS_MODULE", "annotator.site.settings")
_import_drf_without_extras()
_django = get_wsgi_application()
get_resolver().check()  # import every view before the server forks, so that its processes share the memory
gc.freeze()  # or each full collection would walk it all, and copy the shared pages


def application(environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
    """Serve a request. Some proxies take the sub-path off and others leave it on."""
    if (prefix := settings.FORCE_SCRIPT_NAME) and f"{environ['PATH_INFO']}/".startswith(f"{prefix}/"):
        environ["PATH_INFO"] = environ["PATH_INFO"].removeprefix(prefix)
    return _django(environ, start_response)


set_torch_defaults()
