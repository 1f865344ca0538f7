"""What a holding is worth from day to day, through gaps and delistings. The ledger and labels share it."""

import numpy as np
import pandas as pd

from backtester.data.history import MAX_GAP_DAYS, History
from backtester.data.spacing import year_length

NEVER = np.iinfo(np.int64).max


class Valuation:
    """Days are positions in the calendar; arrays are days x tickers."""

    def __init__(self, history: History, decisions: pd.DatetimeIndex) -> None:
        self.history, self.year = history, year_length(history.calendar)
        self.marks = np.array(history.adj_close, order="C")  # the last price; 0 before the first
        self.priced = ~np.isnan(self.marks)
        self._written_off = np.zeros(self.priced.shape, dtype=bool)
        mark, last_priced = np.zeros(len(history.tickers)), np.full(len(history.tickers), -1)
        for day, priced in enumerate(self.priced):
            np.copyto(self.marks[day], mark, where=~priced)
            mark, last_priced[priced] = self.marks[day], day
            self._written_off[day] = last_priced <= day - MAX_GAP_DAYS
        days = history.calendar.get_indexer(decisions)
        self._written_off[days] |= ~self.priced[days] & ~history.members[days]

        self.delisting_day = np.full(len(history.tickers), NEVER)
        for day, column, price in history.payouts.itertuples(index=False):
            self.delisting_day[column] = day
            self.marks[day:, column] = price

        # A night earns the rate that was known at the close before it.
        rate = history.market_series("risk_free")
        self.daily_rate = np.zeros(len(history.calendar))
        if rate is not None:
            self.daily_rate[1:] = rate.fillna(0).to_numpy()[:-1] / self.year
        self.cash_index = np.cumprod(1 + self.daily_rate)

    def growth(self, start: int, end: int, horizon: int = NEVER - 1) -> tuple[np.ndarray, np.ndarray]:
        """The value of 1 held at `start` on each day to `end`, and the day it turned to cash (or NEVER).

        A company with a delisting on record by `horizon` is not written off: its holders await the payout.
        """
        window = np.s_[start : end + 1]
        growth = self.marks[window] / np.where(self.marks[start] > 0, self.marks[start], np.inf)
        written_off = self._written_off[window]
        ending = np.flatnonzero(written_off.any(axis=0) & ~written_off[0])
        paid = np.full(growth.shape[1], NEVER)
        paid[ending] = start + written_off[:, ending].argmax(axis=0)
        paid = np.where(self.delisting_day <= horizon, self.delisting_day, paid)
        paid[(paid <= start) | (paid > end) | (growth[0] == 0)] = NEVER

        gone = np.flatnonzero(paid != NEVER)
        for column, day in zip(gone, paid[gone], strict=True):
            interest = self.cash_index[day : end + 1] / self.cash_index[day]
            growth[day - start :, column] = growth[day - start, column] * interest
        return growth, paid

    def gone(self, day: int) -> np.ndarray:
        """Whether a holder of each ticker has been paid out by `day`."""
        return np.where(self.delisting_day == NEVER, self._written_off[day], self.delisting_day <= day)

    def returns(self, columns: np.ndarray, start: int, end: int, horizon: int = NEVER - 1) -> pd.Series:
        """By ticker, the total return from close to close; NaN without a price at `start`. `horizon` is `growth`'s."""
        growth = self.growth(start, end, horizon)[0][-1, columns]
        gains = np.where(self.priced[start, columns], growth - 1, np.nan)
        return pd.Series(gains, self.history.tickers[columns], name="return")
