"""A fetch in a process of its own, killed partway."""

import os
import subprocess
import sys
import threading

# Unpaced, as the server is ours.
COMMAND = """
import runpy
from backtester.sources import web
web.PAUSE_SECONDS = web.BACKOFF_SECONDS = 0
runpy.run_module("backtester", run_name="__main__")
"""


def fetch_until(services, path, out, *options):
    """Run `fetch sp500`, and kill it while it waits for `path`."""
    usual, reached, killed = services.routes[path], threading.Event(), threading.Event()
    services.routes[path] = lambda request: (reached.set(), killed.wait())
    command = [sys.executable, "-c", COMMAND, "fetch", "sp500", "--out", str(out), *options]
    with subprocess.Popen(command, env=os.environ | {"XDG_CACHE_HOME": str(out.parent / "cache")}) as process:
        while process.poll() is None and not reached.wait(0.1):
            pass
        process.kill()
    killed.set()
    services.routes[path] = usual
    assert reached.is_set()
