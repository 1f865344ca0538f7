"""Companies' prices as traded, share counts and market values on a day."""

import numpy as np
import pandas as pd

from backtester.data.filings import day_number
from backtester.data.history import MAX_GAP_DAYS, History


def traded_prices(history: History, day: int, columns: np.ndarray) -> np.ndarray:
    """The close as traded. In a gap of under 30 trading days, the last one, divided by the splits since."""
    if history.raw_close is None:
        return np.full(len(columns), np.nan)
    prices = history.raw_close[day, columns]
    if len(gaps := np.flatnonzero(np.isnan(prices))):
        recent = history.raw_close[max(day + 1 - MAX_GAP_DAYS, 0) : day + 1, columns[gaps]][::-1]
        age = np.isnan(recent).argmin(axis=0)
        date, quoted = history.calendar[day], day_number(history.calendar[day - age])
        prices[gaps] = recent[age, np.arange(len(gaps))] / _splits_since(history, date, columns[gaps], quoted)
    return prices


def market_caps(history: History, day: int, columns: np.ndarray) -> np.ndarray:
    """`traded_prices` x the shares last filed x the splits since, unless the dataset has a `market_cap` measure."""
    date = history.calendar[day]
    filings = history.filings.until(date)
    if "market_cap" in filings.names:
        return filings.latest("market_cap", date, columns)[0]
    shares, counted = filings.latest("shares", date, columns)
    return traded_prices(history, day, columns) * shares_on(history, date, columns, shares, counted)


def shares_on(
    history: History, date: pd.Timestamp, columns: np.ndarray, shares: np.ndarray, counted: np.ndarray
) -> np.ndarray:
    """Share counts that were taken on the day numbers in `counted`, after the splits up to `date`. NaN unless positive.

    The last axis of both arrays is that of `columns`.
    """
    return np.where(shares > 0, shares, np.nan) * _splits_since(history, date, columns, counted)


def _splits_since(history: History, date: pd.Timestamp, columns: np.ndarray, counted: np.ndarray) -> np.ndarray:
    """The shares on `date` for each one on the day numbers in `counted`."""
    place = np.full(len(history.tickers), -1)
    place[columns] = np.arange(len(columns))
    company, days = place[history.splits["column"].to_numpy()], day_number(history.splits["date"])
    ours = (company >= 0) & (days <= day_number(date))
    ratios = np.where(days[ours] > counted[..., company[ours]], history.splits["ratio"].to_numpy()[ours], 1.0)
    factors = np.ones(counted.shape)
    np.multiply.at(factors.T, company[ours], ratios.T)
    return factors
