"""`python -m annotator.site.child MODULE …` runs a module for as long as its standard input stays open.

The parent holds the other end, so however that dies, no web server keeps the port and no worker takes jobs.
"""

import os
import runpy
import signal
import sys
import threading
import time

GRACE_SECONDS = 15


def _end_with_parent() -> None:
    os.read(0, 1)
    os.kill(os.getpid(), signal.SIGTERM)
    time.sleep(GRACE_SECONDS)
    os.kill(os.getpid(), signal.SIGKILL)


if __name__ == "__main__":
    threading.Thread(target=_end_with_parent, daemon=True).start()
    del sys.argv[0]
    runpy.run_module(sys.argv[0], run_name="__main__", alter_sys=True)
