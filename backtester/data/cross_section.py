"""Every ticker at one day's close: the facts that portfolios are built on, shared by all of them."""

from functools import cached_property

import numpy as np
import pandas as pd

from backtester.data.history import History
from backtester.data.snapshot import Snapshot

VOLATILITY_DAYS = 252


class CrossSection:
    """Arrays have a value for each of the history's tickers, and use nothing after the close of `day`."""

    def __init__(self, history: History, day: int) -> None:
        self._history, self._day = history, day
        self.member = history.members[day]
        priced = ~np.isnan(history.adj_close[day])
        self.tradable = self.member & priced
        self.in_gap = self.member & ~priced

    @cached_property
    def volatility(self) -> np.ndarray:
        """The sample deviation of the last 252 daily returns, as a fraction a day. NaN unless tradable."""
        closes = self._history.adj_close[max(self._day - VOLATILITY_DAYS, 0) : self._day + 1, self.tradable]
        return self._spread_out(pd.DataFrame(closes[1:] / closes[:-1]).std())

    @cached_property
    def market_cap(self) -> np.ndarray:
        """As in a snapshot's ratios. NaN unless tradable."""
        calendar = self._history.calendar
        return self._spread_out(Snapshot(self._history, calendar[self._day], calendar[:0]).ratios["market_cap"])

    @cached_property
    def sector(self) -> np.ndarray:
        """Each ticker's sector that day, as its place in the history's `sector_names`; -1 if unknown."""
        return self._history.classification.until(self._history.calendar[self._day]).codes()

    def _spread_out(self, of_tradable: pd.Series) -> np.ndarray:
        values = np.full(len(self.tradable), np.nan)
        values[self.tradable] = of_tradable
        return values
