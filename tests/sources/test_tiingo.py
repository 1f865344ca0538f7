from datetime import date
from types import SimpleNamespace

import pandas as pd
import pytest
from sources.invented import DAYS, TOKEN, symbol_list, tiingo_bars, walk
from sources.loopback import Reply, tiingo_path

from backtester.data.dataset import Dataset
from backtester.sources import tiingo
from backtester.sources.edgar.owners import SYMBOLS_FILE, SymbolOwners
from backtester.sources.membership.members import Member
from backtester.sources.membership.spells import OPEN, Spell
from backtester.sources.prices.due import tiingo_downloads
from backtester.sources.prices.histories import stored_history
from backtester.sources.store import Store, last_close
from backtester.sources.web import Blocked


@pytest.fixture
def store(out):
    return Store(out, "dataset", last_close())


@pytest.fixture
def sleeps(monkeypatch):
    slept = []
    monkeypatch.setattr(tiingo, "time", SimpleNamespace(sleep=slept.append))
    return slept


def member(*spells):
    spells = tuple(Spell(symbol, date.fromisoformat(start), date.fromisoformat(end)) for symbol, start, end in spells)
    return Member(spells[-1].symbol, "", "", ((7, None),), spells)


def bars(first, last, padded_to=None):
    traded = [bar | {"volume": 100} for bar in tiingo_bars(walk(1, pd.bdate_range(first, last)))]
    padding = pd.Series(traded[-1]["close"], pd.bdate_range(last, padded_to or last)[1:])
    return traded + [bar | {"volume": 0} for bar in tiingo_bars(padding)]


def span(store, company, holders=None):
    store.write(SYMBOLS_FILE, pd.Series(symbol_list(holders or {"Z": 1})).to_json().encode())
    client, owners = tiingo.Tiingo(TOKEN, 50), SymbolOwners(store, [company])
    calendar = pd.bdate_range("2007", "2026")
    store.update("Tiingo", tiingo_downloads(lambda s: client.quotes(store, s), store, [company], owners, calendar))
    history = stored_history("tiingo", store, company)
    return None if history is None else tuple(history.index[[0, -1]].strftime("%F"))


@pytest.mark.parametrize(
    ("left", "first", "last", "genuine"),
    [
        ("2007-03-02", "2006-12-28", "2014-01-24", True),
        ("2011-12-19", "2008-11-11", "2016-11-09", True),
        ("2008-08-26", "2007-12-03", "2015-04-29", False),
        ("2012-10-05", "2012-09-20", "2019-10-18", False),
        ("2009-10-05", "2016-01-04", "2019-10-18", False),
    ],
)
def test_a_late_start_is_told_from_a_later_owner(services, store, left, first, last, genuine):
    services.routes[tiingo_path("A")] = bars(first, last)
    store.write("tiingo/7-A.parquet.absent", b"")  # an earlier release's verdict
    assert span(store, member(("A", "2001-11-07", left))) == ((first, last) if genuine else None)


@pytest.mark.parametrize("volume", [True, False])
@pytest.mark.parametrize("next_owner", [[], bars("2015-06-17", "2017-07-24")], ids=["alone", "reused"])
def test_padding_and_the_next_owner_are_cut(services, store, volume, next_owner):
    services.routes[tiingo_path("A")] = bars("2006-12-28", "2012-06-04", "2013-04-10") + next_owner
    company, file = member(("A", "2000-06-19", "2012-06-05")), "tiingo/7-A.parquet"
    span(store, company)
    if not volume:
        store.write(file, store.table(file)[["adj_close", "raw_close", "split"]].to_parquet())
    assert span(store, company) == ("2006-12-28", "2012-06-04")


@pytest.mark.parametrize("return_to_index", [[], [("NEW", "2025-04-24", str(OPEN))]])
def test_a_bankrupt_member_is_found_under_its_old_symbol(services, store, return_to_index):
    services.routes[tiingo_path("OLDQ")] = bars("2006-12-28", "2020-06-26")
    services.routes[tiingo_path("NEW")] = bars("2021-02-10", "2025-12-31")
    company = member(("OLDQ", "2006-03-03", "2018-03-19"), *return_to_index)
    assert span(store, company, {"NEW": 7, "OLDQ": 8})[0] == "2021-02-10"
    assert span(store, company, {"NEW": 7}) == ("2006-12-28", "2020-06-26")


def test_wait_sits_out_the_hour_and_says_so(services, store, sleeps, capsys):
    services.routes[tiingo_path("A")] = tiingo_bars(walk(1))
    client = tiingo.Tiingo(TOKEN, 2, wait=True)
    assert [len(client.quotes(store, "A")) for _ in range(3)] == [len(DAYS)] * 3
    assert sleeps == [pytest.approx(3600, abs=60)]
    assert "waiting 60 min" in capsys.readouterr().err


@pytest.mark.parametrize(("refusal", "waits"), [(Reply(status=429), [3600]), (Reply("500 symbols this month"), [])])
def test_wait_gives_up_on_a_longer_quota(services, store, sleeps, refusal, waits):
    services.routes[tiingo_path("A")] = refusal
    with pytest.raises(Blocked, match="day or the month"):
        tiingo.Tiingo(TOKEN, 50, wait=True).quotes(store, "A")
    assert sleeps == waits


@pytest.mark.real_data
def test_a_recorded_reply(services, store, shared):
    services.routes[tiingo_path("GOOGL")] = (shared / "recordings/tiingo/tiingo_GOOGL_2015-01.json").read_bytes()
    quotes = tiingo.Tiingo(TOKEN, 50).quotes(store, "GOOGL")
    reference = Dataset.read(shared / "sp500").raw_close["GOOGL"].loc[quotes.index[0] : quotes.index[-1]]
    assert quotes["raw_close"].to_dict() == pytest.approx(reference.to_dict(), rel=1e-3)
    assert quotes["volume"].gt(0).all() and quotes["split"].eq(1).all()
