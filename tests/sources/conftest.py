import os

import pytest
from sources.invented import small_index
from sources.loopback import Services

from backtester.sources import fetch_sp500, web


@pytest.fixture(scope="session", autouse=True)
def private_yfinance_cache(tmp_path_factory):
    import yfinance

    yfinance.set_tz_cache_location(str(tmp_path_factory.mktemp("yfinance")))


@pytest.fixture(autouse=True)
def services(monkeypatch):
    """Every service's address is this server's, in every test here, so that none can reach a real one."""
    server = Services()
    for service in [*web.ADDRESSES, "yahoo"]:
        monkeypatch.setenv(f"BACKTESTER_{service.upper()}_URL", f"{server.address}/{service}")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    monkeypatch.setenv("BACKTESTER_CONTACT", "tester@example.com")
    monkeypatch.delenv("TIINGO_API_KEY", raising=False)
    monkeypatch.setattr(web, "BACKOFF_SECONDS", 0)
    monkeypatch.setattr(web, "PAUSE_SECONDS", 0)
    yield server
    server.shutdown()
    server.server_close()


@pytest.fixture
def out(tmp_path):
    return tmp_path / "data" / "fetched"


@pytest.fixture
def a_week_passes(out):
    def age():
        for path in (out / ".downloads").rglob("*"):
            os.utime(path, (path.stat().st_mtime - 7 * 86400,) * 2)

    return age


@pytest.fixture
def fetch(services, out):
    services.routes |= small_index()

    def run(**options):
        services.requests.clear()
        return fetch_sp500(out, **{"start": "2019-01-01", "jobs": 1} | options)

    return run
