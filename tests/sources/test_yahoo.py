import time
from types import SimpleNamespace

import pandas as pd
import pytest
from sources.invented import DAYS, SPLIT_DAY, chart, small_index, walk
from sources.loopback import Reply, chart_path
from sources.results import outcome

from backtester.data.dataset import Dataset
from backtester.sources import web, yahoo

SEEDS = {"SPLT": 1, "SPIN": 2, "NEW-B": 3, "SPY": 5}


def null_last_bar(close):
    reply = chart(close)
    indicators = reply["chart"]["result"][0]["indicators"]
    for columns in (*indicators["quote"], *indicators["adjclose"]):
        for name, values in columns.items():
            columns[name] = [*values[:-1], None]
    return reply


def quotes(symbol):
    with yahoo.Yahoo() as session:
        return session.quotes(symbol)


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    clock = SimpleNamespace(sleep=slept.append, monotonic=lambda: sum(slept), time=time.time)
    monkeypatch.setattr(yahoo, "time", clock)
    return slept


@pytest.mark.parametrize(
    ("symbols", "spoil"),
    [
        (["SPIN", "NEW-B"], null_last_bar),
        (list(SEEDS), null_last_bar),
        (["SPY"], lambda close: chart(close[:-1])),
        (["NEW-B"], lambda close: chart(close.drop(DAYS[-9]))),
    ],
)
def test_the_next_fetch_heals_a_short_history(fetch, services, out, symbols, spoil):
    services.routes |= {chart_path(symbol): spoil(walk(SEEDS[symbol])) for symbol in symbols}
    fetch()
    services.routes |= small_index()
    assert len(outcome(fetch(), "Yahoo").fetched) == len(symbols)
    assert Dataset.read(out).adj_close["NEW.B"].dropna().index.tolist() == DAYS.tolist()
    fetch()
    assert not services.asked("/yahoo")


def test_a_long_halt_is_no_failure(fetch, services):
    services.routes[chart_path("NEW-B")] = chart(walk(3)[:-40])
    fetch()
    again = outcome(fetch(), "Yahoo")
    assert (again.fetched, again.unfinished) == (["NEW.B"], [])


def test_volume_and_dividends_are_as_traded(services):
    reply = chart(walk(1), splits=[(SPLIT_DAY, 2, 1)])
    result = reply["chart"]["result"][0]
    result["events"]["dividends"] = {"0": {"date": result["timestamp"][5], "amount": 0.25}}
    services.routes[chart_path("A")] = reply
    table = quotes("A")
    assert table["volume"].groupby(table.index >= pd.Timestamp(SPLIT_DAY)).mean().tolist() == [50, 100]
    assert table["dividend"].iloc[4:7].tolist() == [0, 0.5, 0]


def test_requests_are_paced(services, monkeypatch, sleeps):
    monkeypatch.setattr(web, "PAUSE_SECONDS", 1)
    services.routes[chart_path("A")] = chart(walk(1))
    with yahoo.Yahoo() as session:
        session.quotes("A")
        sleeps.clear()
        session.quotes("A"), session.quotes("A")
    assert sleeps[-1] == yahoo.SLOWER_ON_LOOPBACK


def test_a_429_is_waited_out_as_long_as_yahoo_asks(services, sleeps):
    refusal = Reply(status=429, headers=(("Retry-After", "100"),))
    services.routes[chart_path("A")] = lambda request: refusal if sum(sleeps) < 300 else chart(walk(1))
    assert len(quotes("A")) == len(DAYS)
    assert sum(sleeps) == 300


@pytest.mark.parametrize(
    ("retry_after", "asked"),
    [("soon", yahoo.REFUSALS), ("86400", 1), (time.asctime(time.gmtime(time.time() + 86400)), 1)],
    ids=["unreadable", "seconds", "date"],
)
def test_waiting_is_bounded(services, sleeps, retry_after, asked):
    services.routes[chart_path("A")] = Reply(status=429, headers=(("Retry-After", retry_after),))
    with pytest.raises(web.Blocked, match="429"):
        quotes("A")
    assert len(services.asked(chart_path("A"))) == asked
    assert sum(sleeps) <= yahoo.PATIENCE_SECONDS


def test_a_moved_internal_of_yfinance_stops_nothing(services, monkeypatch):
    monkeypatch.delattr("yfinance.data")
    services.routes[chart_path("A")] = chart(walk(1))
    assert len(quotes("A")) == len(DAYS)
