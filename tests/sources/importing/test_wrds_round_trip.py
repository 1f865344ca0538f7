"""The reference data, written out as WRDS gives it and imported again."""

import numpy as np
import pandas as pd
import pytest

import backtester
from backtester import Dataset
from backtester.sources.importing.wrds.compustat import COLUMNS

pytestmark = pytest.mark.real_data

DAY = pd.Timedelta(days=1)
CIZ = {"date": "DlyCalDt", "PRC": "DlyPrc", "RET": "DlyRet", "CFACSHR": "DlyCumFacShr"}


def carried(data, count, start):
    """What the layouts can hold: one report a quarter, and cash flows whose year to date is known."""
    tickers = sorted({*data.adj_close.columns[:count], *data.delistings["ticker"]})
    prices = data.adj_close.loc[start:, tickers].where(data.raw_close.notna()).dropna(axis=1, how="all")
    names = ("fundamentals", "membership", "splits", "delistings", "companies")
    tables = {name: getattr(data, name).loc[lambda rows: rows["ticker"].isin(prices.columns)] for name in names}
    reports = tables["fundamentals"].query("months == 3").drop_duplicates(["ticker", "period_end"]).copy()
    reports = reports[reports["filed"] > reports["period_end"]]
    month = reports["period_end"].dt.year * 12 + reports["period_end"].dt.month
    follows = (
        reports["ticker"].eq(reports["ticker"].shift()) & month.diff().eq(3) & (reports["filed"].diff() >= 0 * DAY)
    )
    follows &= reports["period_end"].diff().dt.days.between(70, 125)
    reports["fqtr"] = reports.groupby((~follows).cumsum()).cumcount() % 4 + 1
    year = (reports["fqtr"] == 1).cumsum()
    for item in ("operating_cash_flow", "capex"):
        reports[item] = reports[item].mask(reports[item].isna().groupby(year).cummax())
        reports[COLUMNS[item][0]] = reports[item].groupby(year).cumsum()
    # Compustat counts shares at the period's end, so a count with a split before its filing is left out.
    both = reports.reset_index().merge(tables["splits"], on="ticker")
    reports.loc[both.query("period_end < date <= filed")["index"], "shares"] = np.nan
    tables["fundamentals"] = reports[data.fundamentals.columns]
    tables["splits"] = tables["splits"][tables["splits"]["date"] > prices.index[0]]
    return Dataset.from_frames(prices, raw_close=data.raw_close.reindex_like(prices), **tables), reports


def write(data, reports, folder, ciz):
    permno = pd.Series(range(10_001, 10_001 + data.adj_close.shape[1]), data.adj_close.columns)
    permco, stocks = data.companies.set_index("ticker")["cik"], []
    for ticker, closes in data.adj_close.items():
        closes = closes.dropna()
        rows = pd.DataFrame({"PRC": data.raw_close[ticker], "RET": closes.pct_change(), "CFACSHR": 1.0}, closes.index)
        for split in data.splits[data.splits["ticker"] == ticker].itertuples():
            rows.loc[rows.index < split.date, "CFACSHR"] *= split.ratio
        stocks.append(rows.assign(PERMNO=permno[ticker], PERMCO=permco.get(ticker)).reset_index())
    daily = pd.concat(stocks, ignore_index=True)
    ends = data.delistings.assign(PERMNO=lambda rows: rows["ticker"].map(permno)).drop(columns="ticker")
    if ciz:
        daily = pd.concat([daily, ends.rename(columns={"return": "RET"}).assign(DlyDelFlg="Y")]).rename(columns=CIZ)
    else:
        daily.loc[::7, "PRC"] *= -1
        daily = pd.concat([daily, ends.rename(columns={"return": "DLRET"}).assign(DLSTCD=574)])
    daily.to_parquet(folder / "daily.parquet", index=False)
    spells = data.membership
    ending = (spells["end"] - DAY).fillna(data.adj_close.index[-1])
    members = pd.DataFrame({"permno": spells["ticker"].map(permno), "start": spells["start"], "ending": ending})
    members[members["ending"] >= members["start"]].to_csv(folder / "members.csv", index=False)
    fundq = reports.rename(columns={item: names[0] for item, names in COLUMNS.items() if names[0].endswith("q")})
    fundq = fundq.filter([names[0] for names in COLUMNS.values()]) / 1e6
    fundq = fundq.assign(gvkey=reports["ticker"].map(permno) + 7, datadate=reports["period_end"], rdq=reports["filed"])
    fundq.assign(fqtr=reports["fqtr"]).to_csv(folder / "fundq.csv", index=False, date_format="%Y%m%d")
    links = pd.DataFrame({"gvkey": permno + 7, "lpermno": permno, "linkdt": 19900101, "linkenddt": "E"})
    links.to_csv(folder / "links.csv", index=False)


@pytest.mark.parametrize("ciz", [False, True])
def test_equity_is_the_same(shared, tmp_path, ciz, count=80, start="2020-01-01"):
    data, reports = carried(Dataset.read(shared / "sp500"), count, start)
    write(data, reports, tmp_path, ciz)
    imported = backtester.import_data("wrds", tmp_path, tmp_path / "out")
    assert not imported.faults
    for strategy in ("value", "momentum"):
        before, after = (
            backtester.backtest(
                strategy, each, start=str(pd.Timestamp(start) + 400 * DAY)[:10], jobs=1, min_coverage=0
            ).equity
            for each in (data, imported.dataset)
        )
        pd.testing.assert_frame_equal(after, before, rtol=1e-6, atol=0)
