"""The folder, sharadar and simfin importers, on the sample forms and on the reference data written out their way."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

import backtester
from backtester.data.filings import UNDATED_SHARES_DELAY, known_from
from backtester.data.history import History
from backtester.data.snapshot import Snapshot
from backtester.errors import InputError

pytestmark = pytest.mark.real_data

COMPANIES = 100
SF1 = {
    "revenue": "revenue",
    "net_income": "netinc",
    "operating_cash_flow": "ncfo",
    "capex": "capex",
    "equity": "equity",
}
STATEMENTS = {
    "income": {"revenue": "Revenue", "net_income": "Net Income"},
    "cashflow": {
        "operating_cash_flow": "Net Cash from Operating Activities",
        "capex": "Change in Fixed Assets & Intangibles",
    },
    "balance": {"equity": "Total Equity", "total_assets": "Total Assets"},
}


@pytest.fixture
def form(shared, tmp_path):
    return lambda kind, name, **options: (
        backtester.import_data(kind, shared.parent / "forms" / name, tmp_path / "out", **options).dataset
    )


def seen(data, day):
    past = Snapshot(History.of(data).until(pd.Timestamp(day)), pd.Timestamp(day), pd.DatetimeIndex([]))
    return past.ratios.loc["AAA"]


def test_yahoo_form(form):
    data = form("folder", "yahoo-folder")
    assert list(data.adj_close) == ["AAA", "BBB", "CCC-B"]
    assert data.adj_close["AAA"].tolist() == [98, 98, 98, 99, 100, 101]
    assert np.isnan(data.adj_close.loc["2024-01-04", "BBB"])
    assert data.raw_close is None


@pytest.mark.parametrize(
    ("name", "ends"),
    [("stooq", {"AAA": [98.46, 78.37]}), ("kaggle-all-stocks-5yr", {"AAA": [100, 105], "BBB": [20, 25]})],
)
def test_forms_without_dividends(form, name, ends):
    with pytest.raises(InputError, match="--without-dividends"):
        form("folder", name)
    assert form("folder", name, without_dividends=True).adj_close.iloc[[0, -1]].to_dict("list") == ends


def test_sharadar_form(form):
    data = form("sharadar", "sharadar")
    for day in ("2024-03-04", "2024-03-06"):
        assert seen(data, day)[["market_cap", "earnings_yield"]].tolist() == pytest.approx([1e9, 0.04])
    assert known_from(data.fundamentals).max() == pd.Timestamp("2024-02-16")


def test_simfin_form(form):
    ratios = seen(form("simfin", "simfin"), "2024-03-06")
    names = ["market_cap", "earnings_yield", "free_cash_flow_yield", "revenue_growth"]
    assert ratios[names].tolist() == pytest.approx([1e9, 0.06, 0.054, 0.2])


@pytest.fixture(scope="module")
def reference(shared):
    whole = backtester.Dataset.read(shared / "sp500")
    kept = whole.adj_close.columns[:COMPANIES]
    tables = {
        name: getattr(whole, name) for name in ("fundamentals", "membership", "splits", "delistings", "companies")
    }
    tables = {name: table[table["ticker"].isin(kept)] for name, table in tables.items()}
    return backtester.Dataset.from_frames(
        whole.adj_close[kept], raw_close=whole.raw_close[kept], market=whole.market, **tables
    )


@pytest.fixture(scope="module")
def expected(reference):
    return {strategy: equity(strategy, reference) for strategy in ("momentum", "value")}


def equity(strategy, data):
    return backtester.run(strategy, data, start="2012-01-01", jobs=1, cache=False).equity["strategy"]


def later_splits(data, tickers, days):
    factor, tickers, days = np.ones(len(days)), pd.Categorical(tickers), days.to_numpy()
    for ticker, day, ratio in data.splits.itertuples(index=False):
        factor[(tickers == ticker) & (days < day.to_numpy())] *= ratio
    return factor


def quotes(data):
    rows = (
        pd.DataFrame({"adj": data.adj_close.stack(), "raw": data.raw_close.stack()}).dropna(subset="adj").reset_index()
    )
    return rows.assign(close=rows["raw"] / later_splits(data, rows["ticker"], rows["date"]))


def reports(data):
    """Every row dated, capex negative and shares adjusted for later splits, as both vendors have them."""
    rows = data.fundamentals
    counted = rows["filed"].fillna(rows["period_end"] + UNDATED_SHARES_DELAY)
    return rows.assign(
        filed=known_from(rows) - pd.Timedelta(days=1),
        capex=-rows["capex"],
        shares=rows["shares"] * later_splits(data, rows["ticker"], counted),
    )


def write_yahoo(data, folder):
    for ticker, rows in quotes(data).groupby("ticker"):
        rows = rows[["date", "close", "adj"]].set_axis(["Date", "Close", "Adj Close"], axis=1)
        rows.to_csv(folder / f"{ticker}.csv", index=False, na_rep="null")


def write_sharadar(data, folder):
    quotes(data).rename(columns={"adj": "closeadj", "raw": "closeunadj"}).to_csv(folder / "SEP.csv", index=False)
    names = SF1 | {"ticker": "ticker", "period_end": "reportperiod", "filed": "datekey", "shares": "sharesbas"}
    rows = reports(data)[list(names)].rename(columns=names)
    restated = rows.assign(dimension="MRQ", datekey=rows["reportperiod"], netinc=rows["netinc"] * 2)
    pd.concat([rows.assign(dimension="ARQ"), restated]).to_csv(
        folder / "SF1.zip", index=False, compression={"method": "zip", "archive_name": "SF1.csv"}
    )
    changes = data.membership.rename(columns={"start": "added", "end": "removed"})
    changes.melt("ticker", var_name="action", value_name="date").dropna().assign(note="").to_csv(
        folder / "SP500.csv", index=False
    )
    listed = data.companies.assign(permaticker=1, secfilings="browse-edgar?CIK=" + data.companies["cik"])
    listed.drop(columns="cik").to_csv(folder / "TICKERS.csv", index=False)


def write_simfin(data, folder):
    prices = quotes(data)[["ticker", "date", "close", "adj"]].set_axis(
        ["Ticker", "Date", "Close", "Adj. Close"], axis=1
    )
    prices.to_csv(folder / "us-shareprices-daily.csv", sep=";", index=False)
    keys = {"ticker": "Ticker", "period_end": "Report Date", "filed": "Publish Date", "shares": "Shares (Basic)"}
    for name, items in STATEMENTS.items():
        rows = reports(data)[list(keys | items)].rename(columns=keys | items)
        rows["Fiscal Period"] = "Q" + rows["Report Date"].dt.quarter.astype(str)
        rows["Restated Date"] = rows["Publish Date"]
        rows.to_csv(folder / f"us-{name}-quarterly.csv", sep=";", index=False)


@pytest.mark.parametrize(
    ("kind", "write", "not_carried", "strategies"),
    [
        ("folder", write_yahoo, ["market", "delistings", "membership", "companies"], ["momentum"]),
        ("sharadar", write_sharadar, ["market", "delistings"], ["momentum", "value"]),
        ("simfin", write_simfin, ["market", "delistings", "membership", "companies"], ["momentum", "value"]),
    ],
)
def test_round_trip(reference, expected, tmp_path, kind, write, not_carried, strategies):
    (tmp_path / "in").mkdir()
    write(reference, tmp_path / "in")
    imported = backtester.import_data(kind, tmp_path / "in", tmp_path / "out").dataset
    imported = replace(imported, **{name: getattr(reference, name) for name in not_carried})
    for strategy in strategies:
        pd.testing.assert_series_equal(equity(strategy, imported), expected[strategy], rtol=1e-6, atol=0)
