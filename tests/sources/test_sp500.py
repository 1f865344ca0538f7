"""From loopback servers, through the real clients, to a dataset and a backtest."""

import gzip
import subprocess
import sys

import pandas as pd
import pytest
from sources import invented
from sources.invented import (
    DAYS,
    DEATH,
    SPIN_OFF_DAY,
    SPLIT_DAY,
    TOKEN,
    chart,
    symbol_list,
    walk,
)
from sources.loopback import (
    DATES,
    LISTINGS,
    SYMBOLS,
    Reply,
    chart_path,
    facts_path,
    tiingo_path,
)
from sources.results import contents, outcome
from typer.testing import CliRunner

import backtester
from backtester.cli.fetch import app
from backtester.data.dataset import Dataset
from backtester.data.history import History
from backtester.sources import fetch_sp500
from backtester.sources.summary import fund_gap


def test_a_fetch_writes_a_dataset_that_backtests(fetch, services, out):
    fetched = fetch(tiingo_token=TOKEN)
    data = Dataset.read(out)
    assert fetched.complete
    assert data.companies["name"].tolist() == ["Departed", "New Name", "Spinner", "Splitter"]
    assert data.splits.to_numpy().tolist() == [["SPLT", pd.Timestamp(SPLIT_DAY), 2]]
    for ticker, seed, day, ratio in [("SPLT", 1, SPLIT_DAY, 2), ("SPIN", 2, SPIN_OFF_DAY, 1.281)]:
        as_traded = walk(seed).mask(day > DAYS, walk(seed) * ratio)
        assert data.raw_close[ticker].to_numpy() == pytest.approx(as_traded.to_numpy())
    assert data.adj_close["SPLT"].to_numpy() == pytest.approx(0.9 * walk(1).to_numpy())
    assert data.adj_close["DEAD"].last_valid_index() == pd.Timestamp(DEATH)
    assert data.market.iloc[0].to_dict() == pytest.approx(
        {"benchmark": walk(5).iloc[0], "nasdaq": walk(7).iloc[0], "risk_free": 0.025}
    )
    assert data.factors.loc["2019-01-02"].tolist() == [0.015] * 6
    assert data.factors.loc["2019-01-03":].isna().all(axis=None)
    assert outcome(fetched, "SEC EDGAR").absent == ["DEAD"]

    assert fetched.honest_start == DAYS[0]
    assert fetched.coverage["reporting"].round(2).tolist() == [0.75, 0.9, 1]
    assert {r.headers["User-Agent"] for r in services.asked("/edgar")} == {"backtester tester@example.com"}
    assert [r.path for r in services.requests if TOKEN in str(r.headers)] == [tiingo_path("DEAD")]
    assert not any(TOKEN.encode() in path.read_bytes() for path in out.rglob("*") if path.is_file())

    equity = backtester.backtest("momentum", data=out).equity
    assert equity["strategy"].notna().all() and equity["strategy"].nunique() > 100


def test_the_command_ends_with_coverage_the_honest_start_and_the_gap_to_rsp(fetch, out):
    result = CliRunner().invoke(app, ["sp500", "--out", str(out), "--start", "2019-01-01", "--jobs", "1"])
    assert result.exit_code == 0
    for said in [
        "2019        4   75.0%",
        f"honestly start on {DEATH}",
        "against RSP",
        "(1): DEAD",
        "TIINGO_API_KEY",
    ]:
        assert said in result.output


def test_the_gap_is_the_members_growth_less_the_funds():
    days = pd.to_datetime([*pd.bdate_range("2020-01-01", periods=20), "2024-01-01"])
    flat = pd.Series(1.0, days)
    prices = pd.DataFrame({"A": flat, "B": flat.mask(days == days[-1], 31)})
    gap = fund_gap(History.of(Dataset.from_frames(prices)), flat.mask(days == days[-1], 1.5**4))
    assert (gap.members, gap.fund, gap.gap) == pytest.approx((1, 0.5, 0.5))


def test_later_runs_fetch_only_what_is_due(fetch, services, out, a_week_passes):
    fetch(tiingo_token=TOKEN)
    before = contents(out)
    fetch(tiingo_token=TOKEN)
    assert services.requests == []
    assert contents(out) == before

    a_week_passes()
    services.routes[chart_path("NEW-B")] = chart(walk(3)[100:], walk(3)[100:] * 0.8)  # a dividend; less history
    del services.routes[chart_path("SPIN")], services.routes[facts_path(2)]
    fetched = fetch(tiingo_token=TOKEN)
    data = Dataset.read(out)
    assert not [r for r in services.requests if "DEAD" in r.path or r.path == facts_path(4)]
    assert data.adj_close["NEW.B"].to_numpy() == pytest.approx(0.8 * walk(3).to_numpy())
    assert outcome(fetched, "Yahoo").absent == ["SPIN"]
    assert data.adj_close["SPIN"].notna().all()
    assert contents(out)["fundamentals.parquet"] == before["fundamentals.parquet"]


@pytest.mark.parametrize(
    ("holders", "history"),
    [({"DEAD": 99}, walk(9)), ({}, walk(9)["2020-05-01":])],
    ids=["by the SEC's list", "by its dates"],
)
def test_a_later_owners_prices_do_not_stand_for_the_earlier_company(fetch, services, holders, history):
    services.routes |= {
        SYMBOLS: symbol_list({"SPLT": 1} | holders),
        chart_path("DEAD"): chart(history),
        tiingo_path("DEAD"): invented.tiingo_bars(history),
    }
    assert fetch(tiingo_token=TOKEN).unpriced == ["DEAD"]


def test_a_company_renamed_after_it_left_is_found_by_its_cik(fetch, services):
    services.routes |= {
        SYMBOLS: symbol_list({"ALIVE-PA": 4, "ALIVE": 4}),
        chart_path("ALIVE"): chart(walk(4)),
    }
    assert fetch().unpriced == []


def test_a_retired_share_class_borrows_no_other_securitys_prices(fetch, services):
    services.routes[LISTINGS] = services.routes[LISTINGS].replace("DEAD,4,Departed", "DEAD,1,Splitter Class K")
    services.routes |= {SYMBOLS: symbol_list({"SPLT": 1, "BOND": 1}), chart_path("BOND"): chart(walk(9))}
    assert outcome(fetch(), "Yahoo").absent == ["DEAD"]


def test_a_new_cik_in_the_list_keeps_the_old_ones_filings(fetch, services, out, a_week_passes):
    fetch()
    a_week_passes()
    services.routes[LISTINGS] = services.routes[LISTINGS].replace("SPIN,2,", "SPIN,22,")
    services.routes[facts_path(22)] = invented.facts_document([invented.fact("Assets", 1, "2021-06-30", "2021-07-20")])
    fetch()
    assert Dataset.read(out).fundamentals.query("ticker == 'SPIN'")["total_assets"].tolist() == [9e7] * 13 + [1]


def test_the_sources_import_without_yfinance():
    check = "import sys, backtester.sources; sys.exit('yfinance' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check]).returncode == 0


@pytest.mark.real_data
def test_the_recordings_replayed_make_a_dataset_that_backtests(services, shared, out):
    """Yahoo was recorded for two symbols. The others' charts are made from the reference prices."""
    recordings, reference = shared / "recordings", Dataset.read(shared / "sp500")
    index = pd.read_csv(recordings / "edgar" / "index.csv").query("file.str.startswith('companyfacts')")
    symbols = {*index["ticker"].str.replace("-", "."), "FB", "GOOG", "TWTR"}
    for path in (DATES, LISTINGS):
        header, *rows = (recordings / "membership" / path.rpartition("/")[2]).read_text("utf-8").splitlines()
        services.routes[path] = "\n".join([header, *(row for row in rows if row.split(",")[0] in symbols)])
    for path, file in [
        (SYMBOLS, "company_tickers.json.gz"),
        *zip(map(facts_path, index["cik"].astype(int)), index["file"], strict=True),
    ]:
        services.routes[path] = gzip.decompress((recordings / "edgar" / file).read_bytes())
    for symbol, closes in reference.adj_close.loc["2018":].filter(symbols - {"TWTR"}).items():
        services.routes[chart_path(symbol.replace(".", "-"))] = chart(closes.dropna())
    for symbol in ("AAPL", "NVDA"):
        services.routes[chart_path(symbol)] = (recordings / "yahoo" / f"yahoo_chart_{symbol}.json").read_bytes()
    services.routes[chart_path("SPY")] = chart(reference.market["benchmark"].dropna())
    services.fail_once(facts_path(320193), Reply(services.routes[facts_path(320193)], truncated=True))
    services.fail_once(chart_path("NVDA"), Reply(status=500))

    fetched = fetch_sp500(out, start="2018-01-01", jobs=1)
    data = Dataset.read(out)
    assert fetched.complete and fetched.unpriced == ["TWTR"]
    assert data.splits.query("ticker == 'NVDA'").to_numpy().tolist() == [["NVDA", pd.Timestamp("2021-07-20"), 4]]
    assert data.raw_close.loc["2020-09-01", "AAPL"] == pytest.approx(134.18)
    before, after = data.raw_close.loc["2021-07-19":"2021-07-20", "NVDA"]
    assert before / after == pytest.approx(4, rel=0.02)
    assert 111.439e9 in data.fundamentals.query("ticker == 'AAPL'")["revenue"].to_numpy()
    for strategy in ("momentum", "cluster_forest"):
        settings = {"min_coverage": 0.5, "start": "2022-01-01", "end": "2022-12-31"}
        equity = backtester.backtest(strategy, data=out, settings=settings).equity
        assert equity["strategy"].notna().all() and equity["strategy"].nunique() > 100
