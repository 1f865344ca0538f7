"""Every ticker at one day's close: the facts that portfolios are built on, shared by all of them."""

from functools import cached_property

import numpy as np
import pandas as pd

from backtester.data.history import History
from backtester.data.size import market_caps

VOLATILITY_DAYS = 252
MIN_RETURNS = 20
ROUNDING = 1e-12  # a deviation under this is that of a price that never moved, or moved at one rate
VOLUME_DAYS = 63


class CrossSection:
    """Arrays have a value for each of the history's tickers, and use nothing after the close of `day`."""

    def __init__(self, history: History, day: int) -> None:
        self._history, self._day = history, day
        self.member = history.eligible(day)
        priced = ~np.isnan(history.adj_close[day])
        self.tradable = self.member & priced
        self.in_gap = self.member & ~priced

    @cached_property
    def volatility(self) -> np.ndarray:
        """The sample deviation of the returns in the last 252 trading days, as a fraction a day, member or not.

        A return across a gap is divided by the root of its length in days. NaN under 20 returns, or if zero.
        """
        closes = self._last(self._history.adj_close, VOLATILITY_DAYS + 1)
        quotes = (~np.isnan(closes)).sum(axis=1)
        deviation = np.full(len(closes), np.nan)
        enough, unbroken = quotes > MIN_RETURNS, quotes == closes.shape[1]
        if (rows := enough & unbroken).any():
            whole = closes[rows]
            deviation[rows] = _deviation(whole[:, 1:] / whole[:, :-1])
        if (rows := enough & ~unbroken).any():
            deviation[rows] = _deviation_across_gaps(closes[rows])
        return np.where(deviation > ROUNDING, deviation, np.nan)

    @cached_property
    def beta(self) -> np.ndarray:
        """The slope of the last 252 daily returns on the mean of today's tradable. NaN for others, or under 20."""
        closes = self._last(self._history.adj_close, VOLATILITY_DAYS + 1)[self.tradable]
        returns = closes[:, 1:] / closes[:, :-1] - 1
        known = ~np.isnan(returns)
        returns[~known] = 0
        market, count = returns.sum(axis=0) / np.maximum(known.sum(axis=0), 1), known.sum(axis=1)
        total, squares = (known @ np.column_stack([market, market**2])).T
        spread = count * squares - total**2
        usable = (count >= MIN_RETURNS) & (spread > ROUNDING)
        beta = np.full(len(self.tradable), np.nan)
        covariation = count * (returns @ market) - returns.sum(axis=1) * total
        beta[self.tradable] = covariation / np.where(usable, spread, np.nan)
        return beta

    @cached_property
    def dollar_volume(self) -> np.ndarray:
        """The median of close x volume, both as traded, on those of the last 63 trading days that have both.

        Members or not. NaN if there are none, or if zero. Adjusted closes stand in if the dataset has no others.
        """
        history = self._history
        if history.volume is None:
            return np.full(len(self.member), np.nan)
        closes = history.adj_close if history.raw_close is None else history.raw_close
        dollars = np.sort(self._last(closes, VOLUME_DAYS) * self._last(history.volume, VOLUME_DAYS))  # NaN goes last
        count, rows = (~np.isnan(dollars)).sum(axis=1), np.arange(len(dollars))
        median = (dollars[rows, (count - 1) // 2] + dollars[rows, count // 2]) / 2
        return np.where(median > 0, median, np.nan)

    @cached_property
    def market_cap(self) -> np.ndarray:
        """As in a snapshot's ratios. NaN unless tradable."""
        caps = np.full(len(self.tradable), np.nan)
        caps[self.tradable] = market_caps(self._history, self._day, np.flatnonzero(self.tradable))
        if self._history.raw_close is not None and "market_cap" not in self._history.filings.names:
            caps[np.isnan(self._history.raw_close[self._day])] = np.nan  # a snapshot takes no earlier close
        return caps

    @cached_property
    def sector(self) -> np.ndarray:
        """Each ticker's sector that day, as its place in the history's `sector_names`; -1 if unknown."""
        return self._history.classification.until(self._history.calendar[self._day]).codes()

    @property
    def date(self) -> pd.Timestamp:
        return self._history.calendar[self._day]

    def daily_returns(self, columns: np.ndarray) -> pd.DataFrame:
        """The last 252 trading days x these tickers. In a gap a return is 0; before a first price, the others' mean."""
        history, days = self._history, slice(max(self._day - VOLATILITY_DAYS, 0), self._day + 1)
        closes = pd.DataFrame(history.adj_close[days, columns], history.calendar[days], history.tickers[columns])
        returns = closes.ffill().pct_change().dropna(how="all")
        return returns.where(returns.notna(), returns.mean(axis=1), axis=0)

    def _last(self, values: np.ndarray, days: int) -> np.ndarray:
        """Tickers x the last `days` days."""
        return values[max(self._day + 1 - days, 0) : self._day + 1].T


def _deviation(values: np.ndarray) -> np.ndarray:
    """Each row's sample deviation. It overwrites `values`, which makes it twice as fast as `std`."""
    values -= values.mean(axis=1, keepdims=True)
    return np.sqrt(np.einsum("ij,ij->i", values, values) / (values.shape[1] - 1))


def _deviation_across_gaps(closes: np.ndarray) -> np.ndarray:
    rows, days = np.nonzero(~np.isnan(closes))
    quotes, follows = closes[rows, days], rows[1:] == rows[:-1]
    returns = (quotes[1:] / quotes[:-1] - 1)[follows] / np.sqrt(np.diff(days)[follows])
    rows = rows[1:][follows]
    count = np.bincount(rows)
    returns -= (np.bincount(rows, returns) / count)[rows]
    return np.sqrt(np.bincount(rows, returns**2) / (count - 1))
