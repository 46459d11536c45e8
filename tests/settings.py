import os
import tempfile

_home = tempfile.TemporaryDirectory(prefix="quandian-tests-")
os.environ["QUANDIAN_HOME"] = _home.name  # never the developer's own data
os.environ["OMP_NUM_THREADS"] = "1"  # a tiny encoder gains nothing from more

from annotator.site.settings import *  # noqa: E402, F403
from annotator.site.settings import ALLOWED_HOSTS, DATABASES, HOME  # noqa: E402

ALLOWED_HOSTS.append("testserver")
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
if str(DATABASES["default"]["ENGINE"]).endswith("sqlite3"):
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}  # a file, for threads to share
