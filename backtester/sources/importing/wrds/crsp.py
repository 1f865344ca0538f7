"""CRSP's rows as a dataset's tables. A company's ticker is its PERMNO, which is never changed or reused."""

import numpy as np
import pandas as pd

from backtester.errors import InputError
from backtester.sources.importing import Imported
from backtester.sources.importing.wrds.crsp_rows import DAILY
from backtester.tables.shapes import LongTable
from backtester.tables.table import Table

FAILURE_RETURN = -0.3  # Shumway (1997), "The Delisting Bias in CRSP Data"
DAY = pd.Timedelta(days=1)


def add_prices(imported: Imported, quotes: pd.DataFrame) -> None:
    """The total return from 1 on each company's first day, the closes and volume as traded, and the splits."""
    if quotes["prc"].isna().all():
        raise InputError("CRSP's daily file holds no prices. Download it again, with PRC or DlyPrc.")
    rows = LongTable(Table(DAILY.name, DAILY, quotes, ","))

    def matrix(column: str) -> pd.DataFrame:
        return rows.matrices([column], allow_zero=True)[0]

    def steps(*columns: str) -> pd.DataFrame | None:
        """New shares per old on each day, from the first of the factors that has a value."""
        for column in columns:
            if column in quotes and quotes[column].notna().any():
                factor = matrix(column)
                return (factor if column == "dlyfacprc" else factor.ffill().shift() / factor).fillna(1.0)
        return None

    closes = matrix("prc")
    imported.frames["raw_close"] = closes
    if "vol" in quotes and quotes["vol"][quotes["prc"].notna()].notna().any():
        imported.frames["volume"] = matrix("vol")
    imported.frames["prices"], guessed = _total_return(closes, matrix("ret"), steps("cfacpr", "dlyfacprc", "cfacshr"))
    imported.assumed += [
        "Tickers are PERMNOs. Every security in the file is kept, whatever its share code or exchange.",
        "A negative price is the midpoint of bid and ask, and stands for the close. Letter codes are empty cells.",
    ]
    if guessed:
        imported.assumed.append(f"Prices without a return ({guessed:,}) earn the change in price, with no dividend.")
    if (ratios := steps("cfacshr", "cfacpr", "dlyfacprc")) is None:
        imported.assumed.append("Without CFACSHR or DlyCumFacShr, splits are unknown, and so are market caps.")
        return
    if "cfacshr" not in quotes:
        imported.assumed.append("Without CFACSHR or DlyCumFacShr, splits come from a factor that counts spin-offs too.")
    day, column = np.nonzero(ratios.to_numpy() != 1)
    imported.frames["splits"] = pd.DataFrame(
        {"ticker": ratios.columns[column], "date": ratios.index[day], "ratio": ratios.to_numpy()[day, column]}
    )


def _total_return(closes: pd.DataFrame, growth: pd.DataFrame, steps: pd.DataFrame | None) -> tuple[pd.DataFrame, int]:
    """Also how many returns had to come from prices. CRSP's return after a gap spans the gap."""
    prices, gains = closes.to_numpy(), growth.to_numpy()
    ratios = np.ones(len(prices)) if steps is None else steps.to_numpy()
    levels, guessed = np.full(prices.shape, np.nan), 0
    level, last = np.ones(prices.shape[1]), np.full(prices.shape[1], np.nan)  # `last` is a price per today's share
    for day, (price, gain) in enumerate(zip(prices, gains, strict=True)):
        last /= ratios[day]
        priced, stated = ~np.isnan(price), ~np.isnan(gain)
        gain = np.where(stated, gain, price / last)
        moves = ~np.isnan(gain * last)
        guessed += int(np.count_nonzero(moves & ~stated))
        level[moves] *= gain[moves]
        last[moves] *= gain[moves]
        last[priced], levels[day, priced] = price[priced], level[priced]
    return pd.DataFrame(levels, closes.index, closes.columns, copy=False), guessed


def add_delistings(imported: Imported, rows: pd.DataFrame) -> None:
    """Each is dated after the last price, which it is relative to. Those outside the prices' span are left out."""
    prices = imported.frames["prices"]
    priced = prices.notna()
    last = priced[::-1].idxmax()[priced.any()]
    rows = (
        _by_ticker(rows).sort_values("date").groupby("ticker").agg({"date": "last", "return": "last", "failed": "any"})
    )
    rows = rows[rows.index.isin(last.index) & rows["date"].between(prices.index[0], prices.index[-1])]
    if rows.empty:
        imported.assumed.append("No delisting is in these files: a company that ends is sold at its last price.")
        return
    unknown = rows["return"].isna()
    rows["return"] = rows["return"].fillna(rows["failed"] * FAILURE_RETURN + 0.0)
    if unknown.any():
        failed = (unknown & rows["failed"]).sum()
        imported.assumed.append(
            f"Delistings without a return: {failed:,} for poor performance lose {-FAILURE_RETURN:.0%}, "
            f"and {unknown.sum() - failed:,} others pay the last price."
        )
    calendar = prices.index[priced.any(axis=1)]
    following = calendar.append(calendar[-1:] + DAY)[calendar.searchsorted(last[rows.index], "right")]
    rows["date"] = rows["date"].mask(rows["date"] == last[rows.index], following.to_series(index=rows.index))
    # A dataset takes a return of 1 or more for percent. CRSP's are real, so they become one last price.
    for ticker, day in zip(rows.index, following, strict=True):
        if rows.at[ticker, "return"] >= 1:
            if day in prices.index:
                prices.at[day, ticker] = prices.at[last[ticker], ticker] * (1 + rows.at[ticker, "return"])
            rows.at[ticker, "return"] = 0.0
    imported.frames["delistings"] = rows[["date", "return"]].reset_index()


def companies(names: pd.DataFrame) -> pd.DataFrame:
    """The last name, with the last symbol. PERMCO stands in `cik`, since it too joins a company's share classes."""
    last = _by_ticker(names.rename(columns={"ticker": "symbol"})).sort_values("date").groupby("ticker").last()
    name = (last["comnam"] + " (" + last["symbol"] + ")").fillna(last["comnam"]).fillna(last["symbol"])
    return pd.DataFrame({"name": name, "cik": last["permco"]}).reset_index()


def membership(spells: pd.DataFrame) -> pd.DataFrame:
    """CRSP's last day is one of membership; a dataset's `end` is the first that is not."""
    return _by_ticker(spells).assign(end=spells["ending"] + DAY)[["ticker", "start", "end"]]


def share_counts(counts: pd.DataFrame) -> pd.DataFrame:
    """SHROUT as monthly reports. A report's count is that of its filing day, which must follow its period."""
    counts = _by_ticker(counts.sort_values("date").drop_duplicates(["permno", "month"]))
    return counts.assign(period_end=counts["date"] - DAY, filed=counts["date"])[
        ["ticker", "period_end", "filed", "shares"]
    ]


def _by_ticker(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(ticker=rows["permno"].astype("str"))
