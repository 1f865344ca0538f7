import json
import threading
import time
from email.utils import formatdate

import pytest
from sources.loopback import Reply

from backtester.sources import web
from backtester.sources.store import Download, Store, now


def get(client=None):
    return (client or web.Client()).get("gamma", "/thing", json.loads)


@pytest.fixture
def sleeps(monkeypatch):
    """A clock that only sleeping moves."""
    slept = []
    monkeypatch.setattr(time, "sleep", slept.append)
    monkeypatch.setattr(time, "monotonic", lambda: sum(slept))
    return slept


@pytest.mark.parametrize("fault", [Reply(status=500), Reply(status=429), Reply([1, 2], truncated=True), Reply()])
def test_a_passing_fault_is_retried_and_a_lasting_one_only_so_often(services, fault):
    services.routes["/gamma/thing"] = [1]
    services.fail_once("/gamma/thing", fault)
    assert get() == [1]
    services.routes["/gamma/thing"] = fault
    with pytest.raises(web.Failed):
        get()
    assert len(services.requests) == 2 + web.ATTEMPTS


def test_a_silent_server_times_out(services, monkeypatch):
    monkeypatch.setattr(web, "TIMEOUT_SECONDS", 0.02)
    released = threading.Event()
    services.routes["/gamma/thing"] = lambda request: released.wait()
    with pytest.raises(web.Failed, match="Timeout"):
        get()
    released.set()


def test_retry_after_is_obeyed(services, sleeps):
    services.routes["/gamma/thing"] = [1]
    services.fail_once("/gamma/thing", Reply(status=429, headers=(("Retry-After", "7"),)))
    get()
    assert sum(sleeps) == 7


def test_retry_after_may_be_a_date():
    assert web.Busy(formatdate(time.time() + 30, usegmt=True)).seconds == pytest.approx(30, abs=5)


def test_requests_keep_their_distance(services, sleeps, monkeypatch):
    monkeypatch.setattr(web, "PAUSE_SECONDS", 0.125)
    services.routes["/gamma/thing"] = lambda request: [time.monotonic()]
    client = web.Client()
    assert [get(client)[0] for _ in range(3)] == [0, 0.125, 0.25]


def test_an_outage_ends_the_run_and_the_next_starts_with_those_not_tried(out):
    def fail():
        raise web.Failed("down")

    store = Store(out, "test", now())
    downloads = [Download(str(n), str(n), fail if n < 5 else bytes) for n in range(7)]
    assert store.update("Service", downloads).waiting == ["5", "6"]
    assert store.update("Service", downloads).fetched == ["5", "6"]
