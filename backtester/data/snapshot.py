"""All that a strategy may see on one day."""

from dataclasses import replace
from functools import cached_property

import numpy as np
import pandas as pd

from backtester.data.filings import Figures
from backtester.data.history import COVERED_DAYS, History
from backtester.data.quarters import MAX_QUARTERS, by_quarter
from backtester.data.ratios import ratios
from backtester.data.schema import ITEMS
from backtester.data.size import shares_on
from backtester.data.spacing import months_before


class Snapshot:
    """The market as it was known at the close of `date`.

    It holds nothing later, and its tables are its own copies, built when first read.
    """

    def __init__(
        self,
        history: History,
        date: pd.Timestamp,
        quarter_days: pd.DatetimeIndex,
        provides: frozenset[str] | None = None,
    ) -> None:
        self.date = date
        self.provides = _provided(history) if provides is None else provides
        self._past = history.until(date)
        self._quarter_days = quarter_days[: quarter_days.values.searchsorted(date.asm8, "right")]
        self._columns = self._past.universe(-1) if len(self._past.calendar) else np.array([], dtype=int)

    def __repr__(self) -> str:
        return f"Snapshot({self.date:%Y-%m-%d}, {len(self._columns)} companies)"

    @cached_property
    def universe(self) -> pd.Index:
        """The tickers of today's members that have a price today, one for each company."""
        return self._past.tickers[self._columns]

    @cached_property
    def prices(self) -> pd.DataFrame:
        """Dates x universe: total-return closes, scaled so that the last row is the as-traded price, or 1."""
        return self.prices_since(pd.Timestamp.min)

    def prices_since(self, date: pd.Timestamp) -> pd.DataFrame:
        """`prices` from `date` on, without building the rest."""
        return self._by_day(self._closes_from(int(self._past.calendar.searchsorted(date))))

    def recent_prices(self, days: int) -> pd.DataFrame:
        """The last `days` + 1 rows of `prices`, with each price standing for up to five trading days of a gap.

        Free data have gaps only in companies that later die, so a rule that drops those knows the future.
        """
        closes = self._closes_from(max(len(self._past.calendar) - 1 - days - COVERED_DAYS, 0))
        gapped = np.flatnonzero(np.isnan(closes).any(axis=0))
        filled = closes[:, gapped]
        for _ in range(COVERED_DAYS):
            filled[1:] = np.where(np.isnan(filled[1:]), filled[:-1], filled[1:])
        closes[:, gapped] = filled
        return self._by_day(closes[-days - 1 :])

    @cached_property
    def fundamentals(self) -> pd.DataFrame:
        """Universe x items: flows over the trailing four quarters, the latest balances, shares as filed."""
        return pd.DataFrame(self._figures.latest, self.universe, self._past.filings.names)[list(ITEMS)]

    @cached_property
    def ratios(self) -> pd.DataFrame:
        """Universe x ratios, as fractions, with `market_cap` and the dataset's ready-made measures."""
        now, year_before = (
            dict(zip(self._past.filings.names, figures.T, strict=True))
            for figures in (self._figures.latest, self._figures.year_before)
        )
        shares = shares_on(self._past, self.date, self._columns, now["shares"], self._figures.shares_day)
        table = ratios(now, year_before, self._as_traded() * shares)
        return pd.DataFrame(np.array(list(table.values())).T, self.universe, list(table), copy=False)

    def history(self, name: str, quarters: int = 8) -> pd.DataFrame:
        """Quarters (oldest first) x universe: an item or a ready-made measure, as known today.

        The last row, labelled 0, is each company's latest reported period, and row -4 the one a year before it.
        A missing quarter is NaN. Flows are by single quarter, a half-year's or a year's in equal parts, and
        `shares` are on today's split basis.
        """
        filings = self._past.filings
        if name not in filings.names:
            raise ValueError(f"history() has no item or measure {name!r}. Choose from: {', '.join(filings.names)}.")
        if not isinstance(quarters, int | np.integer) or not 1 <= quarters <= MAX_QUARTERS:
            raise ValueError(f"history() needs a whole number of quarters from 1 to {MAX_QUARTERS}; got {quarters!r}.")
        values, counted = by_quarter(filings, name, quarters, self.date, self._columns)
        if name == "shares":
            values = shares_on(self._past, self.date, self._columns, values, counted)
        return pd.DataFrame(values, pd.RangeIndex(1 - quarters, 1, name="quarter"), self.universe)

    def daily(self, name: str, days: int | None = None) -> pd.DataFrame:
        """Dates x universe, like `prices`: a column of the `daily` table, or only its last `days` rows.

        A value stands in the row of its date, or of the last trading day before it. It appears on the trading day
        after its date, or after its `known` date, so today's row is empty. Nothing is carried forward: the rest is NaN.
        "volume" is the prices' column, in shares as traded, and is known at the day's own close.
        """
        if days is not None and (not isinstance(days, int | np.integer) or days < 1):
            raise ValueError(f"daily() needs a whole number of days, 1 or more; got {days!r}.")
        past, count = self._past, len(self._past.calendar)
        first = 0 if days is None else max(count - int(days), 0)
        if name == "volume" and past.volume is not None:
            return self._by_day(past.volume[first:].T[self._columns].T)
        if past.daily is not None and name in past.daily.values:
            return self._by_day(past.daily.matrix(name, range(first, count), self._columns))
        names = ", ".join(self.daily_names)
        remedy = f"Choose from: {names}." if names else "Add a daily table to the dataset, or volume to its prices."
        raise ValueError(
            f"daily() has no column {name!r}. {remedy}" + (past.left_out and f" Left out: {past.left_out}")
        )

    def dollar_volume(self, days: int) -> pd.DataFrame:
        """The last `days` rows of dates x universe: close x volume, both as traded. NaN where either is unknown."""
        volume = self.daily("volume", days)
        if self._past.raw_close is None or self._past.split_adjusted:
            return volume * np.nan
        return volume * self._past.raw_close[-days:, self._columns]

    @property
    def daily_names(self) -> list[str]:
        """The names that `daily` takes."""
        past = self._past
        return [*(past.daily.values if past.daily else ()), *(() if past.volume is None else ["volume"])]

    @property
    def measures(self) -> list[str]:
        """The columns of `ratios` that the dataset gave ready-made."""
        return [name for name in self._past.filings.names if name not in ITEMS]

    @cached_property
    def sectors(self) -> pd.Series:
        """Each company's sector on this day, NaN if unknown. Without dated rows, the one in `companies`."""
        return self._past.sectors.iloc[self._columns].set_axis(self.universe)

    @cached_property
    def market(self) -> pd.DataFrame:
        """Dates x those of `benchmark`, `nasdaq` and `risk_free` that the dataset has."""
        market = self._past.market
        return market.copy().set_axis(market.index.copy(deep=True))

    def across_gaps(self, tickers: pd.Index) -> "Snapshot":
        """This snapshot, with those of `tickers` that lack a price today at their last one of the five days before."""
        past, first = self._past, max(len(self._past.calendar) - 1 - COVERED_DAYS, 0)
        if not len(past.calendar):
            return self
        quoted = ~np.isnan(past.adj_close[first:])
        in_gap = past.tickers.isin(tickers) & ~quoted[-1] & quoted.any(axis=0)
        if not in_gap.any():
            return self

        def filled(closes: np.ndarray) -> np.ndarray:
            return np.vstack([closes[:-1], np.where(in_gap, pd.DataFrame(closes[first:]).ffill().iloc[-1], closes[-1])])

        raw_close = None if past.raw_close is None else filled(past.raw_close)
        past = replace(past, adj_close=filled(past.adj_close), raw_close=raw_close)
        return Snapshot(past, self.date, self._quarter_days, self.provides)

    def earlier(self, n: int | None = None, *, months: int | None = None) -> "Snapshot":
        """The snapshot `n` quarters ago (one, unless given), or so many `months` ago, whatever the schedule.

        Quarters lead from a quarterly decision day to an earlier one, and are otherwise three months each. Months
        lead from a month's first trading day to an earlier month's, and otherwise to the last trading day up to the
        same day of that month. A snapshot from before the data began has an empty universe.
        """
        if n is not None and months is not None:
            raise ValueError("earlier() takes quarters or months, not both.")
        steps = months if months is not None else 1 if n is None else n
        if not isinstance(steps, int | np.integer) or steps < 0:
            raise ValueError(f"earlier() looks back, so it needs a whole number, 0 or more; got {steps!r}.")
        days = self._quarter_days
        if months is None and self.date in days[-1:]:
            date = days[-1 - steps] if steps < len(days) else None
        else:
            date = months_before(self._past.calendar, self.date, int(steps) * (3 if months is None else 1))
        before_data = min([self.date, *self._past.calendar[:1]]) - pd.Timedelta(days=1)
        return Snapshot(self._past, date or before_data, days, self.provides)

    @cached_property
    def _figures(self) -> Figures:
        return self._past.filings.figures(self.date, self._columns)

    def _closes_from(self, first: int) -> np.ndarray:
        closes = self._past.adj_close[first:].T[self._columns].T
        if len(closes):
            closes /= closes[-1].copy()  # an adjusted close's own level depends on later dividends
            as_traded = self._as_traded()
            closes *= np.where(np.isnan(as_traded) | self._past.split_adjusted, 1.0, as_traded)
        return closes

    def _by_day(self, closes: np.ndarray) -> pd.DataFrame:
        """Rows that end today, with their dates."""
        calendar = self._past.calendar
        return pd.DataFrame(closes, calendar[len(calendar) - len(closes) :].copy(deep=True), self.universe, copy=False)

    def _as_traded(self) -> np.ndarray:
        if self._past.raw_close is None or not len(self._columns):
            return np.full(len(self._columns), np.nan)
        return self._past.raw_close[-1, self._columns]


def _provided(history: History) -> frozenset[str]:
    """The items, measures and other columns that the dataset has at all. It says nothing of any company or date."""
    values = history.filings.values
    empty = np.isnan(values[:: len(values) // 100 + 1]).all(axis=0)  # a sample settles most, at little cost
    empty[empty] = np.isnan(values[:, empty]).all(axis=0)
    has = dict(zip(history.filings.names, ~empty, strict=True))
    has["raw_close"] = history.raw_close is not None and not history.split_adjusted
    has["market_cap"] = has.get("market_cap") or (has["shares"] and history.raw_close is not None)
    has["volume"], has["sectors"] = history.volume is not None, len(history.sector_names) > 0
    return frozenset(name for name, present in has.items() if present)
