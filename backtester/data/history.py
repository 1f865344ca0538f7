"""A dataset laid out on its trading calendar, as arrays that can be cut off at any day for nothing."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
import pandas as pd

from backtester.data.daily import Daily
from backtester.data.dataset import Dataset
from backtester.data.filings import Filings
from backtester.data.sectors import Sectors
from backtester.defaults import MAX_AGE_DAYS

MAX_GAP_DAYS = 30  # trading days without a price, after which a company counts as gone
COVERED_DAYS = 5  # a member priced within so many trading days is covered: its exchange may have a holiday


@dataclass(frozen=True, repr=False)
class History:
    """Arrays are days x tickers and read-only. `tickers` includes members that were never priced."""

    calendar: pd.DatetimeIndex
    tickers: pd.Index
    adj_close: np.ndarray  # NaN without a price, and from a delisting on
    raw_close: np.ndarray | None
    volume: np.ndarray | None  # shares as traded
    members: np.ndarray  # one share class for each company
    has_membership: bool
    split_adjusted: bool  # then the level of raw_close foretells splits, and no strategy may see it
    filings: Filings
    splits: pd.DataFrame  # date, column, ratio; by date
    payouts: pd.DataFrame  # day, column, price: what holders got at a delisting; by day
    classification: Sectors
    market: pd.DataFrame  # on its own dates, which may begin before the calendar
    daily: Daily | None = None
    left_out: str = ""  # the faults of a volume column or a daily table that the dataset does without
    screen: Callable[["History", int], np.ndarray] | None = None  # which of a day's members a run may hold

    @classmethod
    def of(cls, dataset: Dataset, max_age_days: int = MAX_AGE_DAYS) -> Self:
        """The whole dataset, future included: cut it with `until`. `max_age_days` is how long a filing lasts."""
        calendar, tickers = dataset.adj_close.index, dataset.adj_close.columns
        if dataset.membership is not None:
            tickers = tickers.union(dataset.membership["ticker"].unique())
        tickers = tickers.astype(object).rename("ticker")  # look-ups are several times faster than on Arrow text
        companies = dataset.companies.set_index("ticker").reindex(tickers)

        def array(closes: pd.DataFrame) -> np.ndarray:
            values = np.full((len(calendar), len(tickers)), np.nan, order="F")
            values[:, tickers.get_indexer(closes.columns)] = closes.to_numpy()
            return values

        payouts = _payouts(dataset, tickers)
        adj_close = array(dataset.adj_close)
        for day, column in zip(payouts["day"], payouts["column"], strict=True):
            adj_close[day:, column] = np.nan
        members = _members(dataset.membership, calendar, adj_close, companies["cik"])
        adj_close.flags.writeable = members.flags.writeable = False
        splits = dataset.splits.assign(column=tickers.get_indexer(dataset.splits["ticker"]))
        return cls(
            calendar=calendar,
            tickers=tickers,
            adj_close=adj_close,
            raw_close=None if dataset.raw_close is None else array(dataset.raw_close),
            volume=None if dataset.volume is None else array(dataset.volume),
            members=members,
            split_adjusted=dataset.split_adjusted,
            has_membership=dataset.membership is not None,
            filings=Filings.of(dataset.fundamentals, tickers, max_age_days),
            splits=splits.loc[splits["column"] >= 0, ["date", "column", "ratio"]].sort_values(["date", "column"]),
            payouts=payouts,
            classification=Sectors.of(dataset, tickers),
            market=dataset.market,
            daily=None if dataset.daily is None else Daily.of(dataset.daily, calendar, tickers),
            left_out=" ".join(filter(None, [dataset.volume_fault, dataset.daily_fault])),
        )

    def until(self, date: pd.Timestamp) -> Self:
        """What was known at the close of `date`."""
        days = self.calendar.searchsorted(date, "right")
        return replace(
            self,
            calendar=self.calendar[:days],
            adj_close=self.adj_close[:days],
            raw_close=None if self.raw_close is None else self.raw_close[:days],
            volume=None if self.volume is None else self.volume[:days],
            members=self.members[:days],
            filings=self.filings.until(date),
            splits=self.splits.iloc[: self.splits["date"].searchsorted(date, "right")],
            payouts=self.payouts.iloc[: self.payouts["day"].searchsorted(days)],
            classification=self.classification.until(date),
            market=self.market.iloc[: self.market.index.searchsorted(date, "right")],
            daily=None if self.daily is None else self.daily.until(days),
        )

    @property
    def sector_names(self) -> pd.Index:
        """The name of each code in `CrossSection.sector`."""
        return self.classification.names

    @property
    def sectors(self) -> pd.Series:
        """Each ticker's sector where this history ends, NaN if unknown."""
        names = self.sector_names.array.take(self.classification.codes(), allow_fill=True)
        return pd.Series(names, self.tickers, name="sector")

    def eligible(self, day: int) -> np.ndarray:
        """Whether each ticker is a member on that day of the calendar, and passes the run's filters."""
        return self.members[day] if self.screen is None else self.screen(self, day % len(self.calendar))

    def universe(self, day: int) -> np.ndarray:
        """The columns of the eligible members that have a price on that day of the calendar."""
        return np.flatnonzero(self.eligible(day) & ~np.isnan(self.adj_close[day]))

    def market_series(self, name: str) -> pd.Series | None:
        """A market column on the calendar, each day with the last value known."""
        if name not in self.market or self.market[name].isna().all():
            return None
        return self.market[name].dropna().reindex(self.calendar, method="ffill")

    def coverage(self) -> pd.DataFrame:
        """By day: the member companies, those with a price that day, and the share with one in `COVERED_DAYS`."""
        quoted = ~np.isnan(self.adj_close)
        lately = quoted.copy(order="K")
        for lag in range(1, COVERED_DAYS):
            lately[lag:] |= quoted[:-lag]
        priced, covered = ((self.members & known).sum(axis=1) for known in (quoted, lately))
        members = self.members.sum(axis=1) if self.has_membership else priced
        share = covered / np.maximum(members, 1) if self.has_membership else 1.0
        return pd.DataFrame({"members": members, "priced": priced, "coverage": share}, self.calendar)


def _payouts(dataset: Dataset, tickers: pd.Index) -> pd.DataFrame:
    closes = dataset.adj_close
    rows = []
    for ticker, date, gain in dataset.delistings[["ticker", "date", "return"]].itertuples(index=False):
        if ticker in closes and len(earlier := closes[ticker].loc[:date].dropna()):
            rows.append((closes.index.searchsorted(date), tickers.get_loc(ticker), earlier.iloc[-1] * (1 + gain)))
    payouts = pd.DataFrame(sorted(rows), columns=["day", "column", "price"])
    return payouts.astype({"day": int, "column": int, "price": float})


def _members(
    membership: pd.DataFrame | None, calendar: pd.DatetimeIndex, adj_close: np.ndarray, ciks: pd.Series
) -> np.ndarray:
    """Spells claim their company's days in order of start, then of ticker: the first share class wins."""
    days = np.arange(len(calendar))
    if membership is None:
        priced = ~np.isnan(adj_close)
        spells = (
            (column, days - np.maximum.accumulate(np.where(priced[:, column], days, -np.inf)) < MAX_GAP_DAYS)
            for column in np.argsort(priced.argmax(axis=0), kind="stable")
        )
    else:
        ordered = membership.sort_values(["start", "ticker"])
        starts = calendar.searchsorted(ordered["start"])
        ends = calendar.searchsorted(ordered["end"].fillna(pd.Timestamp.max))
        spells = (
            (column, (start <= days) & (days < end))
            for column, start, end in zip(ciks.index.get_indexer(ordered["ticker"]), starts, ends, strict=True)
        )

    company, _ = pd.factorize(ciks)
    members, claimed = np.zeros((2, len(ciks), len(calendar)), dtype=bool)
    for column, active in spells:
        if company[column] >= 0:
            active = active & ~claimed[company[column]]
            claimed[company[column]] |= active
        members[column] |= active
    return members.T.copy()
