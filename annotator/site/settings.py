"""Settings. Whatever differs between sites comes from the environment; docs/deployment.md lists it."""

import os
from pathlib import Path
from urllib.parse import urlsplit

from annotator.site import buckets, environment

PACKAGE = Path(__file__).resolve().parent.parent
HOME = environment.data_folder()
SECRET_KEY = os.environ.get("QUANDIAN_SECRET_KEY") or environment.secret_key(HOME)
DEBUG = False

# The address that people type. `serve` fills it in from its own options if it is not set.
SITE_URL = os.environ.get("QUANDIAN_URL", "").rstrip("/")
_site = urlsplit(SITE_URL)
ALLOWED_HOSTS = [
    "localhost",
    "127.0.0.1",
    "[::1]",
    *os.environ.get("QUANDIAN_HOSTS", "").replace(",", " ").split(),
]
SITE_ORIGIN = ""
if SITE_URL:
    if _site.scheme not in ("http", "https") or not _site.hostname:
        raise SystemExit("QUANDIAN_URL must be a whole address, such as https://example.org/ner")
    SITE_ORIGIN = f"{_site.scheme}://{_site.netloc}"
    ALLOWED_HOSTS.append(_site.hostname)
    CSRF_TRUSTED_ORIGINS = [SITE_ORIGIN]
FORCE_SCRIPT_NAME = _site.path or None
SESSION_COOKIE_PATH = CSRF_COOKIE_PATH = LANGUAGE_COOKIE_PATH = f"{_site.path}/"
BEHIND_PROXY = _site.scheme == "https" or bool(_site.path)
if _site.scheme == "https":
    SECURE_PROXY_SSL_HEADER = ("HTTP_X_FORWARDED_PROTO", "https")
    SECURE_SSL_REDIRECT = SESSION_COOKIE_SECURE = CSRF_COOKIE_SECURE = True
    SECURE_SSL_HOST = _site.netloc
    SECURE_REDIRECT_EXEMPT = [r"(^|/)health/$"]  # health checks do not go through the proxy
    SECURE_HSTS_SECONDS = 30 * 24 * 3600
    # These ask for HSTS on every subdomain, and in browsers' own lists. That is for the domain's owner to say.
    SILENCED_SYSTEM_CHECKS = ["security.W005", "security.W021"]

OIDC_ISSUER = os.environ.get("QUANDIAN_OIDC_ISSUER", "")
OIDC_CLIENT_ID = os.environ.get("QUANDIAN_OIDC_CLIENT_ID", "")
OIDC_CLIENT_SECRET = os.environ.get("QUANDIAN_OIDC_CLIENT_SECRET", "")
OIDC_NAME_CLAIM = os.environ.get("QUANDIAN_OIDC_NAME_CLAIM", "")

# A job whose worker is silent for so long goes to another. Heartbeats come six times as often.
STALE_SECONDS = environment.stale_seconds()
ENCODER = os.environ.get("QUANDIAN_ENCODER", "")  # for every project; by default chosen by language
QUICK_LEARNER = os.environ.get("QUANDIAN_QUICK_LEARNER") != "off"
MAX_UPLOAD = 2**30
DATA_UPLOAD_MAX_MEMORY_SIZE = 32 * 2**20  # JSON bodies and forms

INSTALLED_APPS = [
    "django.contrib.auth",
    "django.contrib.contenttypes",
    "django.contrib.sessions",
    "django.contrib.messages",
    "django.contrib.staticfiles",
    "rest_framework",
    "drf_spectacular",
    "drf_spectacular_sidecar",
    "annotator.accounts",
    "annotator.projects",
    "annotator.jobs",
    "annotator.corpus",
    "annotator.prelabels",
    "annotator.guidelines",
    "annotator.workflow",
    "annotator.editor",
    "annotator.learning",
    "annotator.autolabel",
    "annotator.quality",
    "annotator.exchange",
    "annotator.operations",
    "annotator.site",
]
MIDDLEWARE = [
    "django.middleware.security.SecurityMiddleware",
    "whitenoise.middleware.WhiteNoiseMiddleware",
    "django.contrib.sessions.middleware.SessionMiddleware",
    "django.middleware.locale.LocaleMiddleware",
    "annotator.web.middleware.GuardMiddleware",
    "django.middleware.common.CommonMiddleware",
    "django.middleware.csrf.CsrfViewMiddleware",
    "django.contrib.auth.middleware.AuthenticationMiddleware",
    "django.contrib.auth.middleware.LoginRequiredMiddleware",
    "django.contrib.messages.middleware.MessageMiddleware",
    "django.middleware.clickjacking.XFrameOptionsMiddleware",
    "annotator.projects.archive.ArchiveMiddleware",
    "annotator.jobs.reports.ReportMiddleware",
]
ROOT_URLCONF = "annotator.site.urls"
TEMPLATES = [
    {
        "BACKEND": "django.template.backends.django.DjangoTemplates",
        "APP_DIRS": True,
        "OPTIONS": {
            "builtins": ["django.templatetags.i18n", "django.templatetags.static", "annotator.web.filters"],
            "context_processors": [
                "django.template.context_processors.request",
                "django.template.context_processors.i18n",
                "django.contrib.auth.context_processors.auth",
                "django.contrib.messages.context_processors.messages",
            ],
        },
    }
]

_database = environment.database(HOME)
if _database["ENGINE"].endswith("sqlite3"):
    # A transaction that starts as a reader cannot wait for the write lock, so each takes it at once.
    _database["OPTIONS"] = {
        "transaction_mode": "IMMEDIATE",
        "timeout": 30,
        "init_command": "PRAGMA journal_mode=WAL",
    }
else:
    # PostgreSQL's JIT spends seconds on the queue's long conditions, which then run in milliseconds.
    _database["OPTIONS"] = {"connect_timeout": 10, "options": "-c jit=off"} | _database.get("OPTIONS", {})
DATABASES = {"default": {**_database, "CONN_MAX_AGE": 600, "CONN_HEALTH_CHECKS": True}}
DEFAULT_AUTO_FIELD = "django.db.models.BigAutoField"

CELERY_BROKER_URL = os.environ.get("BROKER_URL") or f"sqla+sqlite:///{HOME / 'broker.sqlite3'}"
CELERY_BROKER_CONNECTION_MAX_RETRIES = None
if CELERY_BROKER_URL.startswith("redis"):  # a request must not wait for a Redis that is down
    CELERY_BROKER_TRANSPORT_OPTIONS = {"max_retries": 0, "socket_connect_timeout": 2, "socket_timeout": 5}
CELERY_TASK_IGNORE_RESULT = True
CELERY_TASK_PUBLISH_RETRY = False  # the tick sends again
CELERY_WORKER_PREFETCH_MULTIPLIER = 1
CELERY_WORKER_ENABLE_REMOTE_CONTROL = False
CELERY_WORKER_HIJACK_ROOT_LOGGER = False

MEDIA_ROOT = HOME / "files"
if _bucket := os.environ.get("QUANDIAN_S3_BUCKET"):  # boto3 reads its address and keys from AWS_*
    AWS_STORAGE_BUCKET_NAME, _, AWS_LOCATION = _bucket.partition("/")
    AWS_S3_CLIENT_CONFIG = buckets.client_config(os.environ.get("AWS_ENDPOINT_URL", ""))
    AWS_S3_MAX_MEMORY_SIZE = 8 * 2**20  # a larger file goes through the disk
    STORAGES = {
        "default": {"BACKEND": "storages.backends.s3.S3Storage"},
        "staticfiles": {"BACKEND": "django.contrib.staticfiles.storage.StaticFilesStorage"},
    }
STATIC_URL = f"{_site.path}/static/"
WHITENOISE_USE_FINDERS = True  # served from the package, so there is nothing to collect

AUTH_USER_MODEL = "accounts.User"
AUTH_PASSWORD_VALIDATORS = [
    {"NAME": "django.contrib.auth.password_validation.MinimumLengthValidator"},
    {"NAME": "django.contrib.auth.password_validation.CommonPasswordValidator"},
]
LOGIN_URL = LOGOUT_REDIRECT_URL = "login"
LOGIN_REDIRECT_URL = "home"

LANGUAGE_CODE = "en"
LANGUAGES = [("zh-hans", "简体中文"), ("en", "English")]
LANGUAGE_COOKIE_AGE = 365 * 24 * 3600
# Listed, though Django finds the apps' own, so that ours come before its libraries'.
LOCALE_PATHS = sorted([*PACKAGE.rglob("locale"), *(PACKAGE.parent / "extraction").rglob("locale")])
TIME_ZONE = environment.time_zone()

REST_FRAMEWORK = {
    "DEFAULT_AUTHENTICATION_CLASSES": [
        "annotator.accounts.authentication.BearerAuthentication",
        "rest_framework.authentication.SessionAuthentication",
    ],
    "DEFAULT_PERMISSION_CLASSES": [
        "rest_framework.permissions.IsAuthenticated",
        "annotator.accounts.authentication.WithinTokenLimits",
    ],
    "DEFAULT_PARSER_CLASSES": [
        "annotator.web.json_parser.JsonParser",
        "rest_framework.parsers.FormParser",
        "rest_framework.parsers.MultiPartParser",
    ],
    "DEFAULT_RENDERER_CLASSES": ["rest_framework.renderers.JSONRenderer"],
    "DEFAULT_SCHEMA_CLASS": "rest_framework.schemas.inspectors.ViewInspector",  # see web/schema.py
    "EXCEPTION_HANDLER": "annotator.web.rest.handle_exception",
    "URL_FORMAT_OVERRIDE": None,  # ?format= names a file format here
}

SPECTACULAR_SETTINGS = {
    "TITLE": "Quandian",
    "VERSION": "1",
    "OAS_VERSION": "3.1.0",
    "PREPROCESSING_HOOKS": ["annotator.web.schema.describe_operations"],
    "POSTPROCESSING_HOOKS": ["annotator.jobs.schema.describe_results"],
    "SERVERS": [{"url": _site.path}] if _site.path else [],
    "SCHEMA_PATH_PREFIX": "/api/v1(/projects/{project_id})?",
    "SERVE_INCLUDE_SCHEMA": False,
    "COMPONENT_SPLIT_REQUEST": True,  # so that uploads show as files
    "SWAGGER_UI_DIST": "SIDECAR",  # served from here, so the page works offline
    "SWAGGER_UI_FAVICON_HREF": "SIDECAR",
    "SWAGGER_UI_SETTINGS": {"validatorUrl": None, "deepLinking": True},
    "DISABLE_ERRORS_AND_WARNINGS": True,
}

LOGGING = {
    "version": 1,
    "disable_existing_loggers": False,
    "formatters": {"json": {"class": "annotator.site.logs.JsonFormatter"}},
    "handlers": {"console": {"class": "logging.StreamHandler", "formatter": "json"}},
    "root": {"handlers": ["console"], "level": "WARNING"},
    "loggers": {
        "annotator": {"level": environment.log_level()},
        "django.request": {"level": "ERROR"},
        "gunicorn.error": {"handlers": ["console"], "propagate": False},
    },
}
