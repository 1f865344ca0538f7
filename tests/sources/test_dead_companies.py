"""The archives, repairs and trimming, from the loopback servers to the dataset."""

import shutil
from pathlib import Path

import pandas as pd
import pytest
from sources import invented
from sources.archives import FAILS_PAGE, WIKI, fails_routes, wiki_csv, wiki_routes
from sources.invented import DAYS, DEATH, TOKEN, chart, walk
from sources.killing import fetch_until
from sources.loopback import DATES, LISTINGS, Reply, chart_path, facts_path
from sources.results import contents

import backtester
from backtester.data.checks.checkup import check
from backtester.data.dataset import Dataset
from backtester.errors import InputError

LONG = pd.bdate_range("2017-01-03", DAYS[-1])
TRUE = walk(4, LONG)[:DEATH].round(2)
EARLY, LATE = TRUE[:"2018-03-27"], TRUE["2018-03-01"::2]


@pytest.fixture
def since_2017(fetch, services):
    for path in (DATES, LISTINGS):
        services.routes[path] = services.routes[path].replace("2019-01-02", "2010-01-04")
    services.routes |= {chart_path(s): chart(walk(n, LONG)) for n, s in enumerate(["SPLT", "SPIN", "NEW-B", "SPY"], 5)}
    services.routes |= wiki_routes({"DEAD": EARLY}) | fails_routes({"DEAD": LATE})
    return lambda **options: fetch(start="2017-01-01", **options)


def spans(out):
    return pd.read_csv(out / "sources.csv").query("ticker == 'DEAD'")[["source", "last"]].to_numpy().tolist()


def test_the_archives_price_a_dead_company_and_are_fetched_once(since_2017, services, out, a_week_passes, capsys):
    fetched = since_2017()
    assert "MB of the WIKI table" in capsys.readouterr().err
    closes = Dataset.read(out).adj_close["DEAD"].dropna()
    assert list(closes.index) == list(EARLY.index.union(LATE.index))
    assert closes.to_numpy() == pytest.approx(TRUE[closes.index].to_numpy())
    assert spans(out) == [["wiki", "2018-03-27"], ["fails", str(LATE.index[-1].date())]]
    assert fetched.complete and fetched.honest_start == LONG[0] and check(out).passed

    before = contents(out)
    a_week_passes()
    since_2017()
    assert "WIKI" not in capsys.readouterr().err
    assert not [r for r in services.requests if r.path == WIKI or "cnsfails" in r.path]
    assert contents(out) == before


def test_tiingo_outranks_the_archives(since_2017, services, out):
    services.routes[invented.tiingo_path("DEAD")] = invented.tiingo_bars(TRUE["2018":])
    since_2017(tiingo_token=TOKEN)
    assert spans(out) == [["wiki", "2017-12-29"], ["tiingo", DEATH]]


@pytest.mark.parametrize("status", [404, 500])
@pytest.mark.parametrize(("path", "years"), [(WIKI, "2017 to 2018"), (FAILS_PAGE, "2018 to 2020")])
def test_a_missing_archive_costs_the_years_named(since_2017, services, out, path, years, status):
    services.routes[path] = Reply(status=status)
    assert f"prices in {years}" in str(since_2017())
    assert check(out).passed


def test_an_own_copy_of_wiki_replaces_the_download(since_2017, services, out, tmp_path):
    with pytest.raises(InputError, match="--wiki"):
        since_2017(wiki=tmp_path / "wiki.csv")
    (tmp_path / "wiki.csv").write_text(wiki_csv({"DEAD": EARLY}))
    since_2017(wiki=tmp_path / "wiki.csv")
    assert not services.asked(WIKI) and spans(out)[0] == ["wiki", "2018-03-27"]


def test_a_bankruptcy_is_written_as_a_total_loss(since_2017, services, out):
    recent = {"form": ["8-K"], "reportDate": [DEATH], "filingDate": [DEATH], "items": ["1.03"]}
    services.routes["/edgar/submissions/CIK0000000004.json"] = {"filings": {"recent": recent}}
    since_2017()
    assert Dataset.read(out).delistings[["ticker", "return"]].to_numpy().tolist() == [["DEAD", -1]]
    assert check(out).passed


def test_a_null_last_bar_is_held_back_until_the_next_fetch(fetch, services, out):
    for seed, symbol in enumerate(["SPIN", "NEW-B"], 2):
        reply = chart(walk(seed))
        for columns in reply["chart"]["result"][0]["indicators"].values():
            for values in columns[0].values():
                values[-1] = None
        services.routes[chart_path(symbol)] = reply
    fetch(tiingo_token=TOKEN)
    assert backtester.backtest("momentum", data=out).equity["date"].iloc[-1] == DAYS[-2]
    services.routes |= invented.small_index()
    fetch(tiingo_token=TOKEN)
    assert Dataset.read(out).adj_close.iloc[-1].count() == 3 and Dataset.read(out).adj_close.index[-1] == DAYS[-1]


def test_a_repair_is_listed(fetch, services, out):
    services.routes[chart_path("NEW-B")] = chart(walk(3), walk(3).mask(DAYS < "2020-07-06", walk(3) / 1.6))
    assert "NEW.B 2020-07-06 (+" in str(fetch())
    assert Dataset.read(out).adj_close["NEW.B"].to_numpy() == pytest.approx(walk(3).to_numpy())
    assert pd.read_csv(out / "repairs.csv")["source"].tolist() == ["close"] and check(out).passed


def test_an_unusable_download_costs_only_its_company(fetch, out):
    fetch()
    stored = out / ".downloads/yahoo/2-SPIN.parquet"
    pd.read_parquet(stored).assign(split="damaged").to_parquet(stored)
    assert list(fetch().left_out) == ["SPIN"]
    assert Dataset.read(out).adj_close["SPLT"].notna().all()


def test_one_companys_summed_flows_stop_no_run(fetch, services, out):
    facts = []
    for quarter in pd.period_range("2014Q1", "2020Q4", freq="Q"):
        start, end, filed = (str(d.date()) for d in (quarter.start_time, quarter.end_time, (quarter + 1).end_time))
        facts += [invented.fact("Revenues", 5e6 * quarter.quarter, end, filed, start)]
        facts += [invented.fact("Assets", 9e7, end, filed)]
    services.routes[facts_path(2)] = invented.facts_document(facts)
    assert list(fetch().left_out) == ["SPIN"] and check(out).passed
    assert set(Dataset.read(out).fundamentals.dropna(subset="revenue")["ticker"]) == {"SPLT", "NEW.B"}


def test_a_folder_fetched_by_the_first_release_updates_in_place(fetch, services, out, a_week_passes):
    shutil.copytree(Path(__file__).parents[1] / "formats/fetched-1", out)
    old = Dataset.read(out)
    a_week_passes()
    del services.routes[chart_path("SPIN")]  # so that only the old downloads hold SPIN and DEAD
    assert fetch().complete and check(out).passed
    pd.testing.assert_frame_equal(Dataset.read(out).adj_close, old.adj_close)
    pd.testing.assert_frame_equal(Dataset.read(out).splits, old.splits)
    assert spans(out) == [["tiingo", DEATH]]


def test_a_kill_before_the_last_archive_loses_nothing(since_2017, services, out):
    fetch_until(services, WIKI, out, "--start", "2017-01-01")
    assert since_2017().honest_start == LONG[0]
    assert services.asked(WIKI) and not [r for r in services.requests if "cnsfails" in r.path or "SPLT" in r.path]
